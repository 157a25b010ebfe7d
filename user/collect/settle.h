/* Tries a plan on the kernel and amends it into one that opens. */
#pragma once

#include "events/plan.h"

struct settle_options {
    bool inherited; /* the events will follow forks, which rules out leader sampling */
    bool stacks;
    bool strict;
    bool on_threads; /* the events will follow threads, not stay on CPUs */
};

/*
 * Opens each group on this process and closes it again. Lowers precision and rates, splits groups,
 * turns cycles into cpu-clock, leaves events that cannot sample counting and drops unsupported
 * ones, with a notice in the plan for what the profile's events will not show. Every member's attr
 * is then ready to open but for `disabled`, `inherit` and `enable_on_exec`. Fails if nothing is
 * left to sample.
 */
int settle__plan(struct plan *plan, const struct settle_options *options, struct error *error);
