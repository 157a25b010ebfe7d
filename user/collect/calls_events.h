/* Forks, execs, mappings and exits of some processes and their descendants, as they happen. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

enum task_event_kind {
    TASK_FORKED, /* as a new process */
    TASK_EXECUTED,
    TASK_MAPPED, /* a file, as code */
    TASK_ENDED,
    TASK_EVENTS_LOST,
};

struct task_event {
    enum task_event_kind kind;
    u32 pid, parent;
    u64 time; /* CLOCK_MONOTONIC */
    u64 inode;
    char *path; /* valid during the call only */
};

struct task_events;

typedef void task_event_fn(void *context, const struct task_event *event);

/* The caller frees `*events`, which is NULL on failure. */
int task_events__new(const u32_vec *pids, struct task_events **events, struct error *error);
/* Accepts NULL. */
void task_events__free(struct task_events *events);

/* Readable when there is something new. */
int task_events__fd(const struct task_events *events);

/* Calls `visit` for what has happened since the last call, in order. */
void task_events__read(struct task_events *events, task_event_fn *visit, void *context);
