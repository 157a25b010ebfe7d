/* Cells added up over processes and stacks: each event's numbers at each address, and in all. */
#pragma once

#include "analysis/filter.h"
#include "analysis/rule.h"

/* Adds a cell to the tally of its one address, whose `max` is its `total`. */
void tally__add_cell(struct tally *tally, const struct profile_cell *cell);

/* Adds a cell to a tally of many addresses, and leaves `max` alone. */
void tally__add_sums(struct tally *tally, const struct profile_cell *cell);

/* Adds each of `count` tallies to its counterpart. */
void tallies__add(struct tally *tallies, const struct tally *others, size_t count);

/*
 * An array, which the caller frees, with the tally of a location and event at
 * [location * profile->events.count + event]. `filter` may be NULL.
 */
struct tally *sums__by_location(const struct profile *profile, const struct filter *filter);

/* An array, which the caller frees, with each event's samples, total and peak; `max` is 0. */
struct tally *sums__by_event(const struct profile *profile);
