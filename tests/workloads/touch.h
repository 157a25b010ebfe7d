/* Page faults on demand: the first store to each page from fresh_pages() faults exactly once. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* At least as large as a page on x86-64 and arm64, so that no two stores share one. */
#if defined(__x86_64__)
#define STRIDE 4096L
#else
#define STRIDE 65536L
#endif

static inline char *fresh_pages(long count)
{
    char *pages = (char *)mmap(NULL, (count + 1) * STRIDE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (pages == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    madvise(pages, (count + 1) * STRIDE, MADV_NOHUGEPAGE);
    return pages;
}

/* Defines `void name(char *pages, long count)`, which faults `count` times at one instruction. */
#define DEFINE_TOUCH(name)                                                                         \
    __attribute__((noinline)) void name(volatile char *pages, long count)                          \
    {                                                                                              \
        for (long i = 0; i < count; i++)                                                           \
            pages[i * STRIDE] = (char)__LINE__;                                                    \
    }
