/*
 * Where the running kernel keeps the fields that BPF programs read. The offsets come from its BTF
 * and reach a program as constants, which loads many times faster than CO-RE relocation does.
 */
#pragma once

#include "util/error.h"

struct kernel_types;

/* The caller frees `*types`, which is NULL on failure. */
int kernel_types__new(struct kernel_types **types, struct error *error);
/* Accepts NULL. */
void kernel_types__free(struct kernel_types *types);

/* The byte offset of a field such as "perf_event.hw.interrupts", or NONE if there is none. */
u32 kernel_types__offset(const struct kernel_types *types, const char *path);

/* The size of a struct or of a field, or NONE. */
u32 kernel_types__size(const struct kernel_types *types, const char *path);
