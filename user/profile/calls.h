/* Statistics of traced calls. They are plain values, exact, and merge without loss. Times are ns.
 */
#pragma once

#include "util/types.h"

/* Bucket 0 counts 0 ns, bucket N from 2^(N-1) up to 2^N, and the last one all that is longer. */
#define CALL_BUCKETS 48

struct call_times {
    u128 sum;
    u128 squares; /* the sum of each time squared */
    u64 min, max; /* of single calls; 0 if there were none */
};

/* Which call it was. */
struct call_origin {
    u64 start; /* wall clock, in ns since 1970 */
    u32 tid;
};

struct call_stats {
    u64 count;      /* calls that returned; only these are in the figures below */
    u64 unwound;    /* calls left by an exception or longjmp */
    u64 unfinished; /* calls under way when their thread or the recording ended */
    struct call_times duration;
    struct call_times self; /* duration less that of traced callees */
    struct call_origin longest, shortest;
    u64 histogram[CALL_BUCKETS]; /* of durations */
};

/* The calls along one path of traced functions. The node's location is the function's entry. */
struct profile_call {
    u32 process;
    u32 node;
    struct call_stats stats;
};

/* Makes `into` the statistics of both sets of calls taken together. A zeroed value has no calls. */
void call_stats__merge(struct call_stats *into, const struct call_stats *from);

/* The mean and the population standard deviation of `count` calls; 0 if there are none. */
double call_times__mean(const struct call_times *times, u64 count);
double call_times__stddev(const struct call_times *times, u64 count);
