/* A settled plan's perf events, open on threads or CPUs, with their programs attached. */
#pragma once

#include "collect/perf.h"
#include "collect/sampler.h"
#include "events/plan.h"

struct counters;

enum follow {
    FOLLOW_THREAD,      /* that thread alone */
    FOLLOW_DESCENDANTS, /* and the threads and processes that it starts */
    FOLLOW_FROM_EXEC,   /* the same, beginning when it execs */
};

/* Borrows the plan, the sampler and `cgroup_fd`, which is -1 or limits the events on CPUs. */
struct counters *counters__new(const struct plan *plan, struct sampler *sampler, int cgroup_fd);
/* Accepts NULL. */
void counters__free(struct counters *counters);

/* These open events disabled. They give -ESRCH for a thread that is gone, -ENODEV for a CPU. */
int counters__open_thread(struct counters *counters, u32 tid, enum follow follow,
                          struct error *error);
int counters__open_cpu(struct counters *counters, u32 cpu, struct error *error);

/* Opens the events of PMUs that belong to no thread or CPU of the target, such as uncore's. */
int counters__open_shared(struct counters *counters, const u32_vec *online, struct error *error);

/* Closes the events of one CPU, or with NONE those of all threads. What they counted is kept. */
void counters__close(struct counters *counters, u32 cpu);

/* Enables everything that does not wait for an exec. */
void counters__enable(struct counters *counters);
void counters__disable(struct counters *counters);

/* Events opened from now on sample `divisor` times less often than the plan says. */
void counters__divide_rate(struct counters *counters, u32 divisor);

/*
 * Each event's reading since the start, over all its places. `enabled` counts a thread's time once,
 * even if the event is open on several PMUs for it.
 */
void counters__read(const struct counters *counters, struct perf_reading readings[PLAN_MAX_EVENTS]);

/* How many sets of events have been opened; each can end with part of a period unsampled. */
u64 counters__places(const struct counters *counters);
