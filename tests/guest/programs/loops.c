/* loops MILLIONS: runs 3 * MILLIONS million instructions in three(), then MILLIONS in one(). */
#include <stdlib.h>

#if defined(__x86_64__)
#define COUNT_DOWN "1: dec %0\n\tjnz 1b"
#else
#define COUNT_DOWN "1: subs %0, %0, #1\n\tb.ne 1b"
#endif

__attribute__((noinline)) void three(long instructions)
{
    long turns = 3 * instructions / 2;

    __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");
}

__attribute__((noinline)) void one(long instructions)
{
    long turns = instructions / 2;

    __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");
}

int main(int argc, char **argv)
{
    long instructions = argc > 1 ? strtol(argv[1], NULL, 10) * 1000000 : 1000000;

    three(instructions);
    one(instructions);
    return 0;
}
