/* Which functions of an ELF file match some globs, and the instructions to probe to time them. */
#pragma once

#include "bpf/calls.h"
#include "symbols/layout.h"
#include "symbols/reach.h"

/* All of it is borrowed. */
struct probe_request {
    int fd;
    const char *path;   /* as the target sees it */
    struct reach reach; /* of the target, for finding debug files */
    const struct layout *layout;
    const string_vec *globs;
    const string_vec *debug_dirs;
    u32 max_functions;
};

struct probe_function {
    char *name;    /* as in the symbol table */
    char *refusal; /* why it cannot be timed safely, or NULL */
    u64 address, size;
    bool emulated_entry; /* the kernel need not single-step its first instruction */
    bool also_inlined;   /* some of its calls were compiled away */
};

struct probe_site {
    u64 address, offset;    /* at link time, and in the file */
    struct calls_site role; /* `function` indexes the plan's functions */
};

/* What became of one glob. The strings are set only if it matched nothing, and may be NULL. */
struct glob_result {
    bool matched;
    char *near;     /* names like it, as a list for people */
    char *inlined;  /* a matching function that has no code of its own */
    char *imported; /* a matching function that some library defines */
};

/* Owns its vectors and strings; release it with probe_plan__clear(). */
struct probe_plan {
    u64 matches;   /* past `max_functions`, there are no functions or sites */
    bool stripped; /* only exported functions have names */
    VEC(struct glob_result) globs;
    VEC(struct probe_function) functions;
    VEC(struct probe_site) sites; /* one for an address at most */
};

/* Reads the file in a child process. `*plan` is empty on failure. */
int probe_plan__make(const struct probe_request *request, struct probe_plan *plan,
                     struct error *error);
void probe_plan__clear(struct probe_plan *plan);
