/*
 * Known numbers of page faults on known lines, for compiler profiles. With -DNAMESAKES, link it
 * with export_namesake.c. Tests know each store's distance from the first line of its function.
 */
#include "touch.h"

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

void other_file(void);

NOINLINE void three_stores(volatile char *a, volatile char *b, volatile char *c, long count)
{
    for (long i = 0; i < count; i++)
        a[i * STRIDE] = 1, b[i % 200 * STRIDE] = 2, c[i % 100 * STRIDE] = 3;
}

INLINE void inner(volatile char *page)
{
    *page = 4;
}

INLINE void outer(volatile char *page)
{
    inner(page);
}

NOINLINE void nested(volatile char *a, volatile char *b, long count)
{
    for (long i = 0; i < count; i++) {
        outer(a + i * STRIDE);
        inner(b + i % 40 * STRIDE);
    }
}

NOINLINE void branches(volatile char *pages, long count)
{
    for (long i = 0; i < count; i++) {
        if (pages[i * STRIDE])
            puts("a fresh page is not empty");
    }
}

NOINLINE void unrolled(volatile char *pages, long count)
{
#pragma GCC unroll 4
    for (long i = 0; i < count; i++)
        pages[i * STRIDE] = 5;
}

/* GCC makes a clone of it that takes no count. */
static NOINLINE void cloned(volatile char *pages, long count)
{
#pragma GCC unroll 1
    for (long i = 0; i < count; i++)
        pages[i * STRIDE] = 6;
}

#ifdef NAMESAKES
static DEFINE_TOUCH(helper);
#endif

int main(int argc, char **argv)
{
    (void)argv;
    three_stores(fresh_pages(300), fresh_pages(200), fresh_pages(100), 300 * argc);
    nested(fresh_pages(150), fresh_pages(40), 150 * argc);
    branches(fresh_pages(250), 250 * argc);
    unrolled(fresh_pages(400), 400 * argc);
    cloned(fresh_pages(70), 70);
#ifdef NAMESAKES
    helper(fresh_pages(60), 60 * argc);
    other_file();
#endif
    return 0;
}
