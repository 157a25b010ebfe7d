/* Balances each event's books at the end of a window: what was counted against what was sampled. */
#pragma once

#include "collect/counters.h"
#include "collect/tables.h"

struct accounts;

/* What the kernel says at the end of a window. All of it counts from the start of the recording. */
struct statement {
    struct perf_reading readings[PLAN_MAX_EVENTS]; /* read before the tables were drained */
    struct sample_counters counters[PLAN_MAX_EVENTS];
    u64 streams;   /* threads or CPUs that have had events; each holds back part of a period */
    u32 in_flight; /* samples that may have been counted and not yet taken */
    u32 divisor;   /* the largest that has slowed the events */
};

/* Borrows a settled plan. */
struct accounts *accounts__new(const struct plan *plan);
/* Accepts NULL. */
void accounts__free(struct accounts *accounts);

/* Adds the events to a window's profile, with their losses, and scales multiplexed ones. */
void accounts__close_window(struct accounts *accounts, const struct statement *statement,
                            struct profile *profile);
