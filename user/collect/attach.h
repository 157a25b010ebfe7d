/* Opens the sampling events and the side band on a target, and knows when the target has ended. */
#pragma once

#include "collect/spaces.h"
#include "collect/target.h"

struct attachment;

/* What an attachment borrows. */
struct attach_parts {
    const struct target *target;
    const u32_vec *present; /* CPUs */
    struct counters *counters;
    struct sideband *sideband;
    struct spaces *spaces;
    int epoll;
    u64 exit_tag; /* what `epoll` says when a target process ends */
};

/* Checks that the target's processes, threads and CPUs exist. */
int attach__check_target(const struct target *target, const u32_vec *present, struct error *error);

/*
 * Opens everything, disabled, and reads the mappings of processes that already run. `command` is
 * the pid of a TARGET_COMMAND. The caller frees `*attachment`, which is NULL on failure.
 */
int attach__new(const struct attach_parts *parts, u32 command, struct attachment **attachment,
                struct error *error);
/* Accepts NULL. */
void attach__free(struct attachment *attachment);

/* Threads that started while the events were being opened, and may have none. */
u32 attach__uncertain_threads(const struct attachment *attachment);

/* Tells the attachment that a thread has exited. */
void attach__note_exit(struct attachment *attachment, u32 tid);

/* Whether all the processes or threads that were named have ended. */
bool attach__has_ended(struct attachment *attachment);

/* Follows the CPUs that have come online, and appends them to `returned`. */
int attach__follow_hotplug(struct attachment *attachment, u32_vec *returned, struct error *error);

/* Opens the events on each CPU again, enabled, after their rate has changed. */
int attach__reopen_cpus(struct attachment *attachment, struct error *error);
