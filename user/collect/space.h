/* One address space, from a fork or exec to the next: what was mapped where, and when. */
#pragma once

#include "collect/files.h"
#include "symbols/jit.h"

#define NOT_PUBLISHED UINT64_MAX

struct mapping {
    u64 start, end, offset;
    u64 since;
    struct mapped_file *file; /* NULL for generated code */
    u64 unwind_version;       /* the first list that the BPF unwinder could get it right with */
};

/* Part of a mapping that a later one replaced. Unmapping alone is never reported. */
struct past_mapping {
    struct mapping mapping;
    u64 until;
};

/* A space's generated code. The space and the window that sampled it each hold a reference. */
struct generated_code {
    struct jit_map *map;
    u32 references;
    u32 pid;
    u32 object; /* in the current window's profile, or NONE */
};

/* A space's list of mappings in the unwind tables; the unwinder's business. */
struct space_unwinding {
    u64 first_version; /* 0 until it has had one */
    u32 first, words;
};

struct space {
    u32 pid, parent;
    u64 since;
    struct space *earlier;         /* what had this pid before; owned */
    VEC(struct mapping) mappings;  /* sorted and disjoint */
    VEC(struct past_mapping) past; /* in order of `until` */
    struct generated_code *generated;
    struct space_unwinding unwinding;
    bool from_exec;
    bool may_be_over; /* one of its threads has exited */
    bool is_over;
    bool is_changed;
    bool is_dormant; /* it gets unwind tables only once it is sampled */
};

/* A new space with a copy of `parent`'s mappings, if that is not NULL. */
struct space *space__new(u32 pid, u64 since, const struct space *parent);
/* Frees this space alone, not the earlier ones. */
void space__free(struct space *space);

/* Adds a mapping over whatever is there. Returns whether the BPF unwinder must hear of it. */
bool space__map(struct space *space, struct mapping mapping);

/* The mapping that held `address` at `time`, or NULL. It moves when the space changes. */
const struct mapping *space__find(const struct space *space, u64 address, u64 time);

/* Forgets the mappings that were replaced by `time`. */
void space__forget_past(struct space *space, u64 time);

/* The space's generated code, which is set up on first use; `parent` may be NULL. */
struct generated_code *space__generated(struct space *space, const struct space *parent);

/* Drops a reference. Accepts NULL. */
void generated_code__release(struct generated_code *code);
