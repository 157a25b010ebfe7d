/* Follows processes and drains the kernel's tables into the current window, in the right order. */
#pragma once

#include "collect/window.h"

struct tracker;

/* What a tracker borrows. */
struct tracker_options {
    const struct sampler_maps *maps;
    struct sideband *sideband;
    const struct naming_options *naming;
    struct cgroups *cgroups;
    struct kernel_names *kernel;
    u32 max_open_files;
    bool samples_kernel;
    bool follows_tasks; /* events are inherited, so an exec that changes privileges ends them */
    pid_fn *on_thread_exit;
    void *context;
};

/* The caller frees `*tracker`, which is NULL on failure. */
int tracker__new(const struct tracker_options *options, struct tracker **tracker,
                 struct error *error);
/* Accepts NULL. */
void tracker__free(struct tracker *tracker);

/* The tracker owns these. The profile is the current window's, still without names. */
struct spaces *tracker__spaces(const struct tracker *tracker);
struct files *tracker__files(const struct tracker *tracker);
struct tables *tracker__tables(const struct tracker *tracker);
struct profile *tracker__profile(const struct tracker *tracker);

/* Threads and processes that have started since the tracker did. */
u64 tracker__forks(const struct tracker *tracker);

/* Reads the side band and the tables that are full. */
int tracker__catch_up(struct tracker *tracker, struct error *error);

/* Reads every sample taken before the call, and forgets what only those could need. */
int tracker__drain(struct tracker *tracker, struct error *error);

/* Begins a new window, and returns the named profile of the old one, which the caller frees. */
struct profile *tracker__next_window(struct tracker *tracker);
