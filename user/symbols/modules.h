/* The kernel's loaded modules, from /proc/modules. */
#pragma once

#include "util/vec.h"

struct module {
    char name[64];
    u64 start;
    u64 size; /* of its code and data together, which need not be adjacent */
};

/* In order of address. The holder releases it with vec_free(). */
typedef VEC(struct module) module_vec;

/* None if the kernel has no modules, or hides their addresses. */
module_vec modules__read(const char *path);

/* The module whose code may hold an address, or NULL. */
const struct module *modules__find(const module_vec *modules, u64 address);

/* Whether both are the same module at the same place. Either may be NULL. */
bool modules__same(const struct module *a, const struct module *b);
