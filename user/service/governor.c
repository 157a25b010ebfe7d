#include "service/governor.h"

#include "util/clock.h"

/* The share of the budget to aim for, so that a steady load does not swing between two rates. */
#define HEADROOM 0.8
#define CALM_STRETCHES 3
#define FEWEST_SAMPLES_A_SECOND 10

double spending__percent(const struct spending *spending)
{
    return 100.0 * (double)spending->cost / (double)spending->elapsed / spending->cpus;
}

static void slow_down(struct governor *governor, double percent, double rate)
{
    while (percent > governor->budget * HEADROOM && rate / 2 >= FEWEST_SAMPLES_A_SECOND &&
           governor->divisor < GOVERNOR_MAX_DIVISOR) {
        governor->divisor *= 2;
        percent /= 2;
        rate /= 2;
    }
}

void governor__update(struct governor *governor, const struct spending *spending)
{
    double percent = spending__percent(spending);
    double rate = (double)spending->samples * SECOND / (double)spending->elapsed;
    bool has_room = 2 * percent <= governor->budget * HEADROOM;

    if (governor->budget == 0)
        return;
    if (percent > governor->budget)
        slow_down(governor, percent, rate);
    if (governor->divisor == 1 || (!has_room && 2 * rate >= FEWEST_SAMPLES_A_SECOND))
        governor->calm = 0;
    else if (++governor->calm >= CALM_STRETCHES)
        governor->divisor /= 2;
}
