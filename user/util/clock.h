/* Clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "util/types.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline u64 clock__read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* For intervals; never steps. */
static inline u64 clock__monotonic(void)
{
    return clock__read(CLOCK_MONOTONIC);
}

/* Since 1970. */
static inline u64 clock__wall(void)
{
    return clock__read(CLOCK_REALTIME);
}
