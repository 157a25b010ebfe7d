/* The perf_event_open system call. */
#pragma once

#include <linux/perf_event.h>

#include "util/error.h"

/* Where an event counts. */
struct perf_place {
    int pid; /* a thread, 0 for this one, -1 for any, or with `cgroup` a cgroup's descriptor */
    int cpu; /* or -1 for any */
    bool cgroup;
};

/* What read() gives for an event opened by perf__open(). */
struct perf_reading {
    u64 count, enabled, running;
};

/* Returns a descriptor, which the caller closes, or a negative errno. `leader` may be -1. */
int perf__open(const struct perf_event_attr *attr, struct perf_place place, int leader);

/* False for a pinned event that could not stay on the PMU. */
bool perf__read(int fd, struct perf_reading *reading);

/* Explains a failure of perf__open() on `what`, with its cure, and returns `code`. */
int perf__refused(struct error *error, int code, const char *what);
