/* The numbers that several commands' text has in common. */
#pragma once

#include "analysis/ratios.h"
#include "util/format.h"

/* The `optional` of their columns, which go only as a last resort. */
#define OPTIONAL_VALUE 1
#define OPTIONAL_RATIO 2

/* "Sum", "Max" or "Peak": the title of a column of values. */
const char *rule__title(enum rule rule);

/* The heading over an event's columns, which marks a scaled one. The caller frees it. */
char *event__heading(const struct profile *profile, u32 event);

/* Two decimals, or "" where the samples are too few. `tallies` is indexed by event. */
struct formatted ratio__text(const struct ratio *ratio, const struct tally *tallies);
