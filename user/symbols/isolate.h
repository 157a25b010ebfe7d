/* Runs work on untrusted files in a child process, where a crash or a hang costs only that work. */
#pragma once

#include <stdio.h>

#include "util/error.h"

/* Runs in the child. Writes its result to `out` and returns 0, or fills `error`. */
typedef int isolated_fn(void *context, FILE *out, struct error *error);

/*
 * Calls `work` and gives back what it wrote; the caller frees `*data`, which is NULL on failure.
 * A crash, or running for longer than `time_limit` ns, is a failure with a message that says so.
 */
int isolate__run(isolated_fn *work, void *context, u64 time_limit, char **data, size_t *size,
                 struct error *error);

/* Like isolated_fn, for job number `index` of a batch. */
typedef int isolated_job_fn(void *context, size_t index, FILE *out, struct error *error);

/* Jobs that share a few child processes. A child that dies is replaced. */
struct isolated_batch {
    isolated_job_fn *work;
    void *context;
    size_t count;
    unsigned workers; /* at most this many children at once; 0 counts as 1 */
    u64 time_limit;   /* ns for each job */
};

struct isolated_result {
    int status; /* 0 or a negative errno */
    char *data; /* what the job wrote, or why it failed; a NUL follows it */
    size_t size;
};

/* Runs every job and gives one result for each; release them with isolate__free_results(). */
struct isolated_result *isolate__run_batch(const struct isolated_batch *batch);
void isolate__free_results(struct isolated_result *results, size_t count);

/* How many workers are worth starting on this machine. */
unsigned isolate__useful_workers(void);

/*
 * For a job to call before libdw interprets the .eh_frame of the file `fd`: libdw allocates a slot
 * for every register up to the highest that a rule names. The child can then grow only in
 * proportion to the file. Returns the earlier limit, for isolate__restore_memory().
 */
u64 isolate__limit_memory(int fd);
void isolate__restore_memory(u64 earlier);
