/*
 * For workloads whose calls are timed. A workload reads the clock just outside and just inside each
 * call, so a test knows bounds for every duration however loaded the machine is.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#ifdef __clang__
#define TIMED __attribute__((noinline))
#else
#define TIMED __attribute__((noipa))
#endif

#define INLINE static inline __attribute__((always_inline))

INLINE int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

INLINE int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* Takes at least this long. */
INLINE void pass_ms(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};

    while (nanosleep(&left, &left) != 0)
        continue;
}
