/* The kernel's records of forks, execs, exits and executable mappings, in order of time. */
#pragma once

#include "collect/counters.h"

struct sideband;

enum side_kind {
    SIDE_FORK, /* of a process or a thread */
    SIDE_EXEC,
    SIDE_EXIT,
    SIDE_MAP,
    SIDE_KERNEL_CODE, /* such as a BPF program; the mapping has its range, and its name as path */
};

/* An executable mapping, as the side band or /proc describes it. */
struct side_mapping {
    u64 start, end, offset;
    const char *path;
    char build_id[41]; /* in hex; if it is "", the device and inode say which file this is */
    u64 device, inode;
};

/* Valid during the call that receives it. Pids are 0 for tasks outside our PID namespace. */
struct side_record {
    enum side_kind kind;
    u64 time; /* CLOCK_MONOTONIC */
    u32 pid, tid;
    u32 parent;                  /* SIDE_FORK; equal to `pid` for a thread */
    struct side_mapping mapping; /* SIDE_MAP */
};

typedef void side_fn(void *context, const struct side_record *record);

/*
 * Makes a ring for each CPU and adds it to `epoll` with `tag`. It becomes readable at every record
 * if `prompt`, or else when it starts to fill. The caller frees `*sideband`, NULL on failure.
 */
int sideband__new(const u32_vec *cpus, bool prompt, int epoll, u64 tag, struct sideband **sideband,
                  struct error *error);
/* Accepts NULL. */
void sideband__free(struct sideband *sideband);

/* These give -ESRCH for a thread that is gone, and -ENODEV for an offline CPU. */
int sideband__follow_thread(struct sideband *sideband, u32 tid, enum follow follow,
                            struct error *error);
int sideband__follow_cpu(struct sideband *sideband, u32 cpu, struct error *error);

void sideband__forget_threads(struct sideband *sideband);

/* Whether a CPU is followed. Taking it offline ends that for good, with no other sign. */
bool sideband__follows_cpu(struct sideband *sideband, u32 cpu);

/* Visits all that was recorded before the call. Returns false if some records were dropped. */
bool sideband__read(struct sideband *sideband, side_fn *visit, void *context);

/* Records dropped since the start; too low while the kernel has yet to say how many. */
u64 sideband__lost(const struct sideband *sideband);
u64 sideband__bytes(const struct sideband *sideband);
