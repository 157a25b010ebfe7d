/* The options of commands that show source lines. They fill a `struct source_options`. */
#pragma once

#include "cli/input.h"
#include "symbols/sources.h"

/* --source-dir */
extern const struct option_spec source_option_specs[];

/*
 * Checks the directories and fills in the rest of `options` for the profiles of `input`. The caller
 * releases `options->profile_owners` with vec_free(), whatever the result.
 */
int source_options__complete(struct source_options *options, const struct input_options *input,
                             const struct naming_options *naming, struct error *error);
