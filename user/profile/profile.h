/*
 * The profile: plain tables that refer to each other by index. It owns every table and string.
 * Fields of type `string_id` index its strings, where 0 is "". Strings come from outside and may
 * hold any byte but NUL. An index is always valid, or NONE where its comment allows that.
 */
#pragma once

#include "profile/calls.h"
#include "util/keyset.h"
#include "util/vec.h"

typedef u32 string_id;

enum event_flag {
    EVENT_UNSUPPORTED = 1 << 0, /* could not be opened; it has no cells */
    EVENT_COUNTED = 1 << 1,     /* cannot sample; it has `count` and no cells */
    EVENT_BY_LEADER = 1 << 2,   /* read at its group leader's samples */
    EVENT_SCALED = 1 << 3,      /* multiplexed; totals, peaks and `count` are already scaled up */
    EVENT_NEVER_RAN = 1 << 4,   /* its group never got onto the PMU */
};

/* One column. */
struct profile_event {
    string_id name;       /* as typed, or its name= term; unique within the profile */
    string_id sampled_as; /* what was opened: the name, or "cpu-clock" in place of cycles */
    /*
     * What is measured, in one spelling: the first name that perf lists ("cycles", "page-faults",
     * "L1-dcache-load-misses") or else "pmu/config=0x.../", then ":" and the privilege modifiers if
     * any restrict it. Rate and precision are no part of it. Cycles that fell back is "cpu-clock".
     */
    string_id meaning;
    string_id opened; /* the attributes as opened, for people; why not, if it is unsupported */
    u32 flags;        /* enum event_flag */
    u32 group;        /* events with the same number were opened as one group */
    u64 period;       /* the fixed period, or 0 */
    u64 frequency;    /* samples a second, or 0 */
    u64 count;        /* the counter's own reading */
    u64 time_enabled, time_running;
    u64 lost;      /* samples that fired and are in no cell */
    u64 gap;       /* events counted that neither cells nor `lost` account for, beyond rounding */
    u64 throttles; /* times the kernel stopped the event for firing too often */
};

enum object_kind {
    OBJECT_FILE,      /* an ELF file; addresses are link-time addresses */
    OBJECT_VDSO,      /* "[vdso]"; the same */
    OBJECT_KERNEL,    /* "[kernel]"; addresses count from _text */
    OBJECT_MODULE,    /* "[name]"; addresses count from the module's base */
    OBJECT_GENERATED, /* JIT code and BPF programs; an address may hold other code at other times */
    OBJECT_UNKNOWN,   /* addresses are file offsets or run-time addresses; `reason` tells why */
    OBJECT_TRUNCATED, /* "[truncated]": its one location is the root of every stack cut short */
    OBJECT_KIND_COUNT,
};

enum object_flag {
    OBJECT_HAS_LINES = 1 << 0,  /* debug info was found, and read for all its locations */
    OBJECT_EXECUTABLE = 1 << 1, /* a program, rather than a library */
};

struct profile_object {
    string_id path;        /* as the profiled process saw it */
    string_id build_id;    /* lower-case hex, or "" */
    string_id fingerprint; /* a hash of the code of a file that has no build ID, or "" */
    string_id reason;      /* why its locations without a symbol have none, or "" */
    u32 kind;              /* enum object_kind */
    u32 flags;             /* enum object_flag */
};

/* A function in a symbol table. Two statics with one name are two symbols. */
struct profile_symbol {
    u32 object;
    string_id name; /* as in the table: still mangled, with any clone suffix */
    u64 address;    /* address and size are 0 in an OBJECT_GENERATED, where the name is all */
    u64 size;
};

/* One level of a location's inline stack. */
struct profile_frame {
    string_id function; /* the linkage name, else the plain name; may be "" */
    string_id file;
    u32 line;          /* the instruction's in the innermost frame, the call's in the others */
    u32 discriminator; /* raw, as in DWARF */
    u32 decl_line;     /* where `function` is declared, or 0 */
};

/* A distinct address. A return address is stored less one, so it lies inside its call. */
struct profile_location {
    u64 address;
    u32 object;
    u32 symbol;      /* or NONE */
    u32 first_frame; /* `frame_count` frames, innermost first; none if the line is unknown */
    u32 frame_count;
};

/* A stack, as its innermost location and the stack that called it. Parents come first. */
struct profile_node {
    u32 parent; /* NONE at a root */
    u32 location;
};

/* Threads of one process that have the same name and cgroup. */
struct profile_process {
    u32 pid;
    string_id comm;
    string_id cgroup; /* the path in the cgroup v2 hierarchy, or "" */
};

/* The samples of one event at one address, with one stack, in one process. */
struct profile_cell {
    u32 process;
    u32 location;
    u32 callers; /* the node of the function that called `location`, or NONE */
    u32 event;
    u64 samples, total, peak;
};

enum profile_stacks {
    STACKS_NONE,
    STACKS_FP,
    STACKS_DWARF,
    STACKS_CALLS, /* paths of traced calls: the profile has `calls`, and no events or cells */
};

struct profile {
    struct keyset *strings;

    u64 start_time; /* wall clock, in ns since 1970 */
    u64 end_time;
    u64 duration;   /* ns recorded; added up in a merged profile */
    u64 recordings; /* how many were merged into it; 1 for a fresh one */
    string_id host, kernel_release;
    string_id architecture; /* as `uname -m` */
    string_id target;       /* what was recorded, for people: a command line, "pid 12", ... */
    u32 stacks;             /* enum profile_stacks */
    u64 lost_side_band;     /* records of mappings and processes that the kernel dropped */
    u64 call_cost;          /* measured ns that tracing adds to each call */
    u64 lost_calls;         /* calls that are in no entry of `calls` */

    VEC(string_id) notices; /* anything else that a reader must be told; every report shows them */
    VEC(struct profile_event) events;
    VEC(struct profile_object) objects;
    VEC(struct profile_symbol) symbols;
    VEC(struct profile_frame) frames;
    VEC(struct profile_location) locations;
    VEC(struct profile_node) nodes;
    VEC(struct profile_process) processes;
    VEC(struct profile_cell) cells;
    VEC(struct profile_call) calls;
};

/* An empty profile; release it with profile__free(), which accepts NULL. */
struct profile *profile__new(void);
void profile__free(struct profile *profile);

/* The id of `text`, which is copied if it is new. NULL counts as "". */
string_id profile__intern(struct profile *profile, const char *text);

/* The text lives as long as the profile. */
static inline const char *profile__string(const struct profile *profile, string_id id)
{
    return keyset__key(profile->strings, id);
}

/* Adds a notice, unless the profile already has it. */
void profile__notice(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the host, kernel release and architecture to this machine's. */
void profile__describe_host(struct profile *profile);
