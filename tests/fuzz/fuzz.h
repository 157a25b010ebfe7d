/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#pragma once

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/vec.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The input as a string, which the caller frees. */
static inline char *fuzz__text(const u8 *data, size_t size)
{
    return memcpy(xcalloc(size + 1, 1), data, size);
}

/* The input as a file in memory, which the caller closes. */
static inline int fuzz__file(const u8 *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    return fd;
}

/* 64 ascending addresses to look up, in a vector that the caller frees. */
static inline u64_vec fuzz__addresses(u64 first, u64 step)
{
    u64_vec addresses = {0};

    for (u64 i = 0; i < 64; i++)
        vec_push(&addresses, first + i * step);
    return addresses;
}
