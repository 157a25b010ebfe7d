/*
 * Allocation that cannot fail: when memory runs out or a size overflows, the process says so and
 * exits with status 1. Sizes that come from outside are checked against a limit first.
 * The caller releases every result with free().
 */
#pragma once

#include <stdlib.h>

#include "util/types.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* A zeroed array. */
void *xcalloc(size_t count, size_t size) NEVER_NULL;
/* Resizes an array; the added part is not initialised. */
void *xreallocarray(void *array, size_t count, size_t size) NEVER_NULL;
/* A copy of `size` bytes. */
void *xmemdup(const void *data, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;

/* Reports that memory ran out and exits; for allocations made by libraries. */
_Noreturn void out_of_memory(void);
