/* The functions of a file's own symbol table, as a post-link optimizer tells them apart. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

struct link_name {
    u64 address, size;
    const char *name;
    u32 rank; /* 0 for a global; else its place, from 1 and by address, among locals of that name */
};

/* Owns everything in it; release it with link_names__clear(). */
struct link_names {
    VEC(struct link_name) functions; /* sorted by address, one for each */
    bool has_code_relocations;       /* linked with --emit-relocs */
    char *text;
};

/* Reads `fd` in a child process. A file without a symbol table gives no functions. */
int link_names__read(int fd, struct link_names *names, struct error *error);
void link_names__clear(struct link_names *names);
