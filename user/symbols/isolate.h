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
