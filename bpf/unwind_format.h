/*
 * Unwind tables as the BPF program reads them. They live in one array of 64-bit words: each file's
 * rows and rules, and each process's list of mappings.
 */
#pragma once

#include <linux/types.h>

enum unwind_kind {
    UNWIND_NO_RULE,   /* nothing is known here: try the frame pointer */
    UNWIND_GIVE_UP,   /* a rule exists that this format cannot express */
    UNWIND_OUTERMOST, /* the thread's first function */
    UNWIND_OFFSET,    /* CFA = base + cfa_offset */
    UNWIND_INDIRECT,  /* CFA = *(base + cfa_offset) + extra */
    UNWIND_PLT,       /* CFA = base + cfa_offset, plus 8 from byte `extra` of each 16-byte stub */
    UNWIND_SIGNAL,    /* the registers are in a signal frame at the stack pointer */
};

enum unwind_flag {
    UNWIND_BASE_FP = 1 << 0,    /* the base is the frame pointer, not the stack pointer */
    UNWIND_FP_SAVED = 1 << 1,   /* the caller's frame pointer is at CFA + fp_offset */
    UNWIND_FP_AT_FP = 1 << 2,   /* it is at frame pointer + fp_offset */
    UNWIND_FP_LOST = 1 << 3,    /* it is somewhere else */
    UNWIND_RA_IN_LR = 1 << 4,   /* the return address is in the link register, not at ra_offset */
    UNWIND_IF_STOPPED = 1 << 5, /* at a return address, there is no rule */
};

/* Two words. */
union unwind_rule {
    struct {
        __u8 kind;  /* enum unwind_kind */
        __u8 flags; /* enum unwind_flag */
        __s16 extra;
        __s32 cfa_offset, fp_offset, ra_offset;
    };
    __u64 words[2];
};

/* One word. A file's rows are sorted, and each holds until the next. */
union unwind_row {
    struct {
        __u32 address; /* from the file's first row */
        __u32 rule;    /* the index of its first word */
    };
    __u64 word;
};

/* Four words. A process's mappings are sorted. */
struct unwind_mapping {
    __u64 start, end;
    __u64 base; /* the run-time address of the file's first row */
    union unwind_rows {
        struct {
            __u32 first;
            __u32 count; /* 0 if the table is missing, which ends a walk */
        };
        __u64 word;
    } rows;
};

#define UNWIND_MAPPING_WORDS 4
#define UNWIND_MAPPING_STEPS 16 /* a search covers 2^steps entries */
#define UNWIND_ROW_STEPS 24

/* The value of the map from pids. */
struct unwind_process {
    __u32 first, count; /* its mappings */
    __u32 version;      /* new for every list; never 0 */
};

/* Rules that are always in the array, by index. */
#define UNWIND_RULE_NONE 0
#define UNWIND_RULE_GIVE_UP 2
#define UNWIND_RESERVED_WORDS 4
