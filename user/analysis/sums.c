#include "analysis/sums.h"

void tally__add_sums(struct tally *tally, const struct profile_cell *cell)
{
    tally__add(tally, &(struct tally){cell->samples, cell->total, 0, cell->peak});
}

void tally__add_cell(struct tally *tally, const struct profile_cell *cell)
{
    tally__add_sums(tally, cell);
    tally->max = tally->total;
}

void tallies__add(struct tally *tallies, const struct tally *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tally__add(&tallies[i], &others[i]);
}

struct tally *sums__by_location(const struct profile *profile, const struct filter *filter)
{
    size_t events = profile->events.count;
    struct tally *sums = xcalloc(profile->locations.count * events, sizeof(*sums));

    vec_for_each (cell, &profile->cells)
        if (filter__keeps_process(filter, cell->process) &&
            filter__keeps_location(filter, cell->location))
            tally__add_cell(&sums[cell->location * events + cell->event], cell);
    return sums;
}

struct tally *sums__by_event(const struct profile *profile)
{
    struct tally *sums = xcalloc(profile->events.count, sizeof(*sums));

    vec_for_each (cell, &profile->cells)
        tally__add_sums(&sums[cell->event], cell);
    return sums;
}
