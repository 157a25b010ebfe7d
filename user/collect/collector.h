/* A recording: a plan and a target go in, and one profile comes out for each window of time. */
#pragma once

#include "collect/target.h"
#include "events/plan.h"
#include "profile/profile.h"
#include "symbols/naming.h"

#define COLLECTOR_MAX_TABLE_SIZE (1U << 22)

struct collector;

/* The collector borrows the plan, the target and the naming options, and amends the plan. */
struct collector_options {
    struct plan *plan;
    const struct target *target;
    const struct naming_options *naming;
    enum profile_stacks stacks;
    bool strict;       /* refuse to drop or replace an event */
    bool long_running; /* favour low cost and bounded memory over prompt reaction; time the BPF */
    u32 table_size;    /* cells in each of a CPU's two tables, or 0 for the default */
    u64 unwind_memory; /* bytes for unwind tables, or 0 for the default */
};

enum collector_wake {
    WAKE_DEADLINE,
    WAKE_TARGET_ENDED,
    WAKE_DESCRIPTOR, /* one of those given to collector__watch() is readable */
};

/* Figures since the start. Reading them costs no system call. */
struct collector_status {
    u64 samples; /* that fired, the lost ones included */
    u64 lost;
    u64 lost_side_band;
    u64 bpf_time;   /* ns spent in the BPF programs, if `long_running` */
    u64 map_bytes;  /* kernel memory in maps and rings; how much of it RSS includes varies */
    u32 cpus;       /* that have tables */
    u32 processes;  /* whose address spaces are tracked now */
    u32 open_files; /* binaries held open now */
};

/*
 * Forks the target's command, if any, and opens and attaches everything; warnings go to stderr.
 * Call it before blocking signals, or the command inherits the mask. The caller frees
 * `*collector`, which is NULL on failure.
 */
int collector__new(const struct collector_options *options, struct collector **collector,
                   struct error *error);
/* Accepts NULL. */
void collector__free(struct collector *collector);

/* Starts sampling, and the command. */
int collector__start(struct collector *collector, struct error *error);

/* Makes collector__run() return whenever `fd`, which stays the caller's, is readable. */
int collector__watch(struct collector *collector, int fd, struct error *error);

/* Drains tables and follows processes until something in `enum collector_wake` happens. */
int collector__run(struct collector *collector, u64 monotonic_deadline, enum collector_wake *wake,
                   struct error *error);

/* Stops sampling for good. Take the last window after this. */
void collector__stop(struct collector *collector);

/*
 * Ends the current window and gives its named profile, which the caller frees. The next window
 * begins at the same instant, so every sample is in exactly one.
 */
int collector__take(struct collector *collector, struct profile **profile, struct error *error);

/* From now on, takes one sample for every `divisor` that were asked for, each weighing as much. */
int collector__slow_down(struct collector *collector, u32 divisor, struct error *error);

void collector__status(const struct collector *collector, struct collector_status *status);

/* Ends the target's command as workload__finish() does and returns its status; 0 without one. */
int collector__finish_command(struct collector *collector);

/* The highest sampling frequency that the kernel allows now. */
u64 collector__max_frequency(void);
