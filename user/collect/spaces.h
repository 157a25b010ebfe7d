/* The address spaces of the profiled processes, kept up to date from the side band. */
#pragma once

#include "collect/space.h"

struct spaces;

typedef void space_fn(void *context, struct space *space);

/* Borrows `files`. `forget` is called before a space is freed by a sweep. */
struct spaces *spaces__new(struct files *files, space_fn *forget, void *context);
/* Accepts NULL. */
void spaces__free(struct spaces *spaces);

void spaces__apply(struct spaces *spaces, const struct side_record *record);

/* Takes a process's mappings from /proc, for samples from now on. NULL if it is gone. */
struct space *spaces__read_proc(struct spaces *spaces, u32 pid);

/* Does that for every known process, after records were lost. */
void spaces__read_all_again(struct spaces *spaces);

/* The space that `pid` had at `time`, or NULL. */
struct space *spaces__find(const struct spaces *spaces, u32 pid, u64 time);

/* Visits the spaces whose files have changed since the last call. */
void spaces__take_changed(struct spaces *spaces, space_fn *visit, void *context);

/*
 * Frees what only samples that have been read could need. Call spaces__mark() before all tables
 * are drained, and spaces__sweep() after.
 */
void spaces__mark(struct spaces *spaces);
void spaces__sweep(struct spaces *spaces);

/* The processes that are tracked, and those of them in which no thread has exited. */
u32 spaces__count(const struct spaces *spaces);
u32 spaces__count_running(const struct spaces *spaces);
