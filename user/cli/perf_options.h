/* The options of `perf record` that profagg has no use for, or cannot honour. */
#pragma once

#include "cli/command.h"

enum perf_refusal {
    REFUSAL_BRANCHES,
    REFUSAL_DELAY,
    REFUSAL_FILTER,
    REFUSAL_GROUP,
    REFUSAL_NO_INHERIT,
    REFUSAL_ROTATION,
    REFUSAL_SAMPLE_DATA,
    REFUSAL_USER,
    REFUSAL_COUNT,
};

struct perf_options {
    bool ignored;
    const char *ignored_value;
    bool given[REFUSAL_COUNT];
    const char *values[REFUSAL_COUNT];
};

/* All are hidden from help. Those that only shape perf's own file or buffers have no effect. */
extern const struct option_spec perf_option_specs[];

/* Refuses those that would change what is recorded, and says what to do instead. */
int perf_options__check(const struct perf_options *options, struct error *error);
