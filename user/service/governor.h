/* Chooses how far to lower the sampling rate so that the daemon's cost stays within a budget. */
#pragma once

#include "util/types.h"

#define GOVERNOR_MAX_DIVISOR 4096

/* What a stretch of time cost. */
struct spending {
    u64 elapsed; /* ns; not 0 */
    u64 cost;    /* ns of CPU time */
    u64 samples;
    u32 cpus; /* not 0 */
};

/* Start with {.budget = ..., .divisor = 1}. */
struct governor {
    double budget; /* percent of all CPUs; 0 means no limit */
    u32 divisor;   /* a power of two: one sample is taken for this many */
    u32 calm;      /* stretches in a row that could have afforded twice the rate */
};

/* The cost, in percent of all CPUs. */
double spending__percent(const struct spending *spending);

/*
 * Sets `divisor` after a stretch at the old one. It rises at once, as far as the excess needs, and
 * falls by half once there has been room for a while. It does not rise to leave only a trickle of
 * samples, since what remains of the cost then is not sampling.
 */
void governor__update(struct governor *governor, const struct spending *spending);
