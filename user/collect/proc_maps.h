/* Processes as /proc shows them: their mappings and their threads. */
#pragma once

#include "util/vec.h"

/* One line of /proc/PID/maps. */
struct proc_mapping {
    u64 start, end, offset;
    u64 device, inode;
    bool executable;
    const char *path; /* "" if anonymous; valid during the call only */
};

typedef void proc_mapping_fn(void *context, const struct proc_mapping *mapping);

/* Calls `visit` for each well-formed line of `text`, which it cuts up in place. */
void proc_maps__parse(char *text, proc_mapping_fn *visit, void *context);

/* The same for a live thread's mappings. Returns 0 or a negative errno. */
int proc_maps__read(u32 tid, proc_mapping_fn *visit, void *context);

/* Replaces `ids` with the threads of a process, or with every process, sorted. */
int proc__list_threads(u32 pid, u32_vec *ids);
int proc__list_processes(u32_vec *ids);

/* The first number after "FIELD:" in a thread's status file, or -1. */
s64 proc__status_number(u32 tid, const char *field);
