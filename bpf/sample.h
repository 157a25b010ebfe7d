/*
 * What the sampling programs and their loader share. docs/architecture.md explains the tables and
 * the handshake that switches them.
 */
#pragma once

#include <linux/types.h>

#define SAMPLE_MAX_EVENTS 64
#define SAMPLE_MAX_SIBLINGS 15
#define SAMPLE_MAX_DEPTH 512
#define SAMPLE_ABSENT 0xffffffffU /* a field that this kernel lacks */

/* A process as it was at some moment. While none of this changes, an address keeps its meaning. */
struct sample_context {
    __u64 start_time; /* tells the process from a later owner of its pid */
    __u64 exec_id;    /* tells it from itself before an exec */
    __u64 layout;     /* changes whenever a mapping goes away */
    __u64 comm[2];
    __u64 cgroup;
    __u64 time; /* CLOCK_MONOTONIC at its first sample */
    __u32 tgid; /* in the initial PID namespace */
    __u32 pid;  /* in the loader's, or 0 if the process is outside it */
};

struct sample_cell {
    __u64 key;  /* the address, or with stacks the stack's hash */
    __u64 time; /* CLOCK_MONOTONIC when the mappings were as at its samples */
    __u64 total, peak;
    __u32 samples;
    __u32 tag;   /* context * SAMPLE_MAX_EVENTS + event */
    __u32 next;  /* the bucket's value before this cell took it */
    __u32 stack; /* where its header is among the table's words; the frames follow, leaf first */
};

/* Why a walk ended. */
enum stack_end {
    STACK_BROKEN,    /* the next frame could not be found */
    STACK_ZERO,      /* at a null frame pointer, which may be the outermost frame or an accident */
    STACK_OUTERMOST, /* at a frame marked as the first, or in a thread that has no user part */
};

union stack_header {
    struct {
        __u32 version; /* of the unwind_process that was used, or 0 */
        __u16 depth;
        __u16 end; /* enum stack_end */
    };
    __u64 word;
};

/* Set in a user frame that is no return address although it is not the first: around a signal. */
#define FRAME_EXACT (1ULL << 62)

struct sample_counters {
    __u64 fired;
    __u64 lost, lost_weight;
    __u64 throttles;
    __u64 skipped, skipped_weight; /* since the last sample that `divisor` let through */
};

/* How much of one table is filled. The loader zeroes it when it has read the table. */
struct sample_usage {
    __u32 cells, contexts, words;
    __u32 unused;
};

/* Where a CPU's last sample went. The next one nearly always goes there too. */
struct sample_cursor {
    struct sample_context context;
    __u32 tag; /* of that context's cells for event 0 */
    __u32 mark;
    __u32 first_cell, first_word, first_bucket; /* of the table, in the maps that all share */
    __u32 settled;                              /* false makes the next sample look again */
    __u64 padding[5];
};

/* One CPU's state. Its two tables take turns: generation N fills table N % 2. */
struct sample_cpu {
    /* Written by the loader. */
    __u64 retired; /* generations below this may not be written any more */
    __u64 drained; /* generations below this have been read, so their tables are free */
    __u64 divisor; /* keep one sample in this many; 0 keeps all */
    __u64 padding[5];
    /* Written by the programs. */
    __u64 generation;
    __u32 busy;        /* a program is between its first and last access to a table */
    __u32 unsignalled; /* a full table has not been announced yet */
    struct sample_usage usage[2];
    __u64 run_time;
    __u64 more_padding;
    struct sample_cursor cursor;
    struct sample_counters events[SAMPLE_MAX_EVENTS];
};

/* Offsets of kernel fields, from the kernel's BTF. */
struct sample_offsets {
    __u32 task_tgid, task_leader, task_start_time, task_exec_id, task_comm, task_mm, task_pid;
    __u32 task_reads; /* stands in for mm_layout if that is absent */
    __u32 task_cgroups, css_set_cgroup, cgroup_node, node_id;
    __u32 mm_layout, mm_start_code;
    __u32 pid_level, pid_numbers, upid_size, upid_number, upid_namespace, namespace_inode;
    __u32 data_event, event_interrupts;
};

/* Constants of one program; the verifier removes the code that they rule out. */
struct sample_settings {
    struct sample_offsets offsets;
    __u32 cpus; /* entries in the `cpus` map, less the last, which counts strays */
    __u32 cells, contexts, words;        /* the capacity of one table */
    __u32 cell_buckets, context_buckets; /* powers of two */
    __u32 pid_namespace;                 /* the loader's inode number; 0 for the initial one */
    __u32 event;
    __u32 sibling_slot; /* where its siblings are in their maps, or SAMPLE_ABSENT for by CPU */
    __u8 sibling_count;
    __u8 siblings[SAMPLE_MAX_SIBLINGS]; /* their events */
    __u8 modern;                        /* Linux 5.15: typed task pointers and bpf_task_pt_regs */
    __u8 layout_is_exact; /* it also changes with every new mapping, so a context's time will do */
    __u8 dwarf;
    __u8 may_throttle;
    __u8 timed;
};

/* A message in the ring that wakes the loader: a pid that needs unwind tables, or this. */
#define SAMPLE_TABLE_FULL 0

_Static_assert(sizeof(struct sample_context) == 64, "no hidden padding");
_Static_assert(sizeof(struct sample_cell) == 48, "no hidden padding");
_Static_assert(sizeof(struct sample_cpu) % 64 == 0, "CPUs share no cache line");
