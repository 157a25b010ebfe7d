/* A recording of call durations: globs and a target go in, and a profile with `calls` comes out. */
#pragma once

#include "collect/target.h"
#include "profile/profile.h"

#define TRACER_DEFAULT_FUNCTIONS 500
#define TRACER_MAX_FUNCTIONS 100000
#define TRACER_DEFAULT_TABLE_SIZE 32768
#define TRACER_MAX_TABLE_SIZE 4194304

struct tracer;

/* The tracer borrows all of it. */
struct tracer_options {
    const struct target *target; /* of any kind, but with no list of CPUs and no cgroup */
    string_vec globs;
    string_vec binaries; /* where the functions are; none means the target's program */
    string_vec debug_dirs;
    u64 max_functions;
    u64 table_size;     /* paths of calls, over all live threads */
    bool single_probes; /* do without multi-uprobe links, as on kernels that lack them */
};

/*
 * Forks the target's command, if any, finds the functions and places the probes. Call it before
 * blocking signals, or the command inherits the mask. The caller frees `*tracer`, which is NULL on
 * failure.
 */
int tracer__new(const struct tracer_options *options, struct tracer **tracer, struct error *error);

/* Removes the probes. Accepts NULL. */
void tracer__free(struct tracer *tracer);

/* Starts timing, and the command. */
int tracer__start(struct tracer *tracer, struct error *error);

/* Returns when the target has ended, `stop_fd` is readable, or the deadline has passed. */
void tracer__run(struct tracer *tracer, int stop_fd, u64 monotonic_deadline);

/* Stops timing for good and gives the profile, which the tracer still owns. */
const struct profile *tracer__stop(struct tracer *tracer);

/* Ends the target's command as workload__finish() does and returns its status; 0 without one. */
int tracer__finish_command(struct tracer *tracer);
