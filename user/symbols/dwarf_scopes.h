/* The functions, real and inlined, that hold some addresses of a unit. */
#pragma once

#include "symbols/dwarf_remnants.h"

struct scope {
    u32 caller;   /* the scope that it was inlined into, or NONE */
    u32 function; /* the outermost of its callers, or itself */
    u32 call_file, call_line, call_discriminator;
    u64 offset;       /* of its entry, within the unit */
    const char *name; /* NULL until scopes__describe(), which also sets `decl_line` */
    u32 decl_line;
};

/* Owns both vectors; release them with scopes__clear(). */
struct scopes {
    struct dwarf_unit *unit;
    VEC(struct scope) all;
    u32_vec innermost; /* for each address, or NONE */
};

/* Walks a prepared unit until each of the ascending `addresses` has its scope. */
struct scopes scopes__find(struct dwarf_unit *unit, const range_vec *code,
                           struct remnants *remnants, const u64_vec *addresses);
void scopes__clear(struct scopes *scopes);

/* A scope with its linkage name, else its plain name, else "". */
const struct scope *scopes__describe(struct scopes *scopes, u32 index);
