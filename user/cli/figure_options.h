/* The options that choose events, rules and percentages, and those that filter samples. */
#pragma once

#include "analysis/filter.h"
#include "analysis/rule.h"
#include "cli/command.h"

/* --event, --agg, --percent-type; they fill a `struct figure_options`. */
extern const struct option_spec figure_option_specs[];

/* --object, --symbol, --comm, --pid; they fill a `struct filter_options`. */
extern const struct option_spec filter_option_specs[];
