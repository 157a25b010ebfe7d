/*
 * Probes the processes that the target starts. The kernel ties a probe to one process and does not
 * pass it on at a fork, so each child is probed as soon as it is seen.
 */
#pragma once

#include "collect/calls_probes.h"

struct calls_children;

/*
 * Watches `pids`, which the caller probes, and their descendants. `numbers` gives each file's
 * number in `probes`. All but `pids` are borrowed. The caller frees the result.
 */
struct calls_children *calls_children__new(struct calls_probes *probes, const calls_file_vec *files,
                                           const u32_vec *numbers, const u32_vec *pids);
/* Retires the children's probes. Accepts NULL. */
void calls_children__free(struct calls_children *children);

/* Readable when there is something for calls_children__follow() to do. */
int calls_children__fd(const struct calls_children *children);

/* Probes new children, and releases the probes of those that have ended. */
void calls_children__follow(struct calls_children *children);

/* Tells of the calls that may have been missed, and of files that no process loaded. Call it once.
 */
void calls_children__add_notices(struct calls_children *children, struct profile *profile);
