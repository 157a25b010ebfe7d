/*
 * `fault_loop MODE COUNT` takes about COUNT page faults as fast as it can, and prints how many and
 * the ns that each took. MODE is "one" (at one address), "deep" (the same, 23 frames down) or
 * "many" (at 100,000 addresses in turn). It only reads, so no page is allocated or cleared. With
 * "turns" as COUNT, it does a round of 10,000 faults for each byte on stdin, and prints each.
 */
#include <string.h>
#include <time.h>

#include "touch.h"

#define BATCH 1000
#define BATCHES 10 /* in a round */
#define DEPTH 23
#define FRAMES_OUTSIDE 4 /* main's caller, main, time_rounds and the leaf */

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

#define EACH_PART(apply)                                                                           \
    apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7) apply(8) apply(9)
#define DEFINE_PART(number)                                                                        \
    static void read_part_##number(char *pages)                                                    \
    {                                                                                              \
        char *next;                                                                                \
        KEEP(number); /* or the compiler folds the parts into one */                               \
        TEN(UNROLLED_BATCH)                                                                        \
    }
#define NAME_PART(number) read_part_##number,

EACH_PART(DEFINE_PART)
static void (*const parts[])(char *) = {EACH_PART(NAME_PART)};

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static __attribute__((noinline)) void time_rounds(char *pages, const char *mode, long first,
                                                  long end)
{
    int many = strcmp(mode, "many") == 0, deep = strcmp(mode, "deep") == 0;
    long faults = (end - first) * BATCH * BATCHES;
    double start = now();

    for (long round = first; round < end; round++) {
        if (many)
            parts[round % (sizeof(parts) / sizeof(*parts))](pages);
        for (int i = 0; !many && i < BATCHES; i++) {
            if (deep)
                descend(pages, DEPTH - FRAMES_OUTSIDE);
            else
                read_batch(pages);
            drop(pages);
        }
    }
    printf("%ld %.1f\n", faults, (now() - start) / (double)faults);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    char *pages = fresh_pages(BATCH);
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

    if (argc == 3 && strcmp(argv[2], "turns") == 0) {
        for (long round = 0; getchar() != EOF; round++)
            time_rounds(pages, argv[1], round, round + 1);
    } else if (count > 0) {
        time_rounds(pages, argv[1], 0, (count - 1) / (BATCH * BATCHES) + 1);
    } else {
        return 2;
    }
    return 0;
}
