/*
 * `fault_loop MODE COUNT` takes about COUNT page faults as fast as it can, and prints how many and
 * the ns that each took. MODE is "one" (at one address), "deep" (the same, 23 frames down) or
 * "many" (at 100,000 addresses in turn). It only reads, so no page is allocated or cleared.
 */
#include <string.h>
#include <time.h>

#include "touch.h"

#define BATCH 1000
#define BATCHES 100 /* in a round; "many" has code of its own for each */
#define DEPTH 23
#define FRAMES_OUTSIDE 4 /* main's caller, main, run_round and the leaf */

#if defined(__x86_64__)
#define READ_AND_ADVANCE "movb (%0), %%al; addq $4096, %0\n"
#define SCRATCH "rax"
#else
#define READ_AND_ADVANCE "ldrb w9, [%0]; add %0, %0, #65536\n"
#define SCRATCH "x9"
#endif

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define TEN(code) code code code code code code code code code code

static __attribute__((noinline)) void read_batch(const volatile char *pages)
{
    KEEP(__builtin_frame_address(0));
    for (long i = 0; i < BATCH; i++)
        (void)pages[i * STRIDE];
}

static __attribute__((noinline)) void descend(char *pages, int depth)
{
    if (depth > 1)
        descend(pages, depth - 1);
    else
        read_batch(pages);
    KEEP(pages);
}

static void drop(char *pages)
{
    madvise(pages, BATCH * STRIDE, MADV_DONTNEED);
}

/* The assembler repeats the read, so the compiler must not have to jump across it. */
#define UNROLLED_BATCH                                                                             \
    next = pages;                                                                                  \
    __asm__ volatile(".rept 1000\n" READ_AND_ADVANCE ".endr" : "+r"(next) : : SCRATCH, "memory");  \
    drop(pages);

static __attribute__((noinline)) void read_everywhere(char *pages)
{
    char *next;

    TEN(TEN(UNROLLED_BATCH))
}

static __attribute__((noinline)) void run_round(char *pages, int deep)
{
    for (int i = 0; i < BATCHES; i++) {
        if (deep)
            descend(pages, DEPTH - FRAMES_OUTSIDE);
        else
            read_batch(pages);
        drop(pages);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    char *pages = fresh_pages(BATCH);
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0, done = 0;
    double start = now();

    if (count <= 0)
        return 2;
    for (; done < count; done += BATCH * BATCHES) {
        if (strcmp(argv[1], "many") == 0)
            read_everywhere(pages);
        else
            run_round(pages, strcmp(argv[1], "deep") == 0);
    }
    printf("%ld %.1f\n", done, (now() - start) / (double)done);
    return 0;
}
