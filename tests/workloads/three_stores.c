/*
 * Page faults for annotation. In three_stores(), the line marked STORES faults 300, 200 and 100
 * times at three instructions, and inlined code faults 150 times. elsewhere() faults 250 times.
 */
#include "touch.h"

#define STORE(pages, i, count) ((pages)[STRIDE * ((i) % (count))] = 1)

DEFINE_TOUCH(elsewhere)

static inline __attribute__((always_inline)) void poke(volatile char *pages, long i)
{
    STORE(pages, i, 150); /* INLINED */
}

__attribute__((noinline)) void three_stores(volatile char *a, volatile char *b, volatile char *c,
                                            volatile char *d)
{
    for (long i = 0; i < 300; i++) {
        STORE(a, i, 300), STORE(b, i, 200), STORE(c, i, 100); /* STORES */
        poke(d, i);                                           /* CALLER */
    }
    __asm__ volatile(".rept 40\nnop\n.endr"); /* COLD */
    elsewhere(fresh_pages(250), 250);
    puts("done");
}

int main(void)
{
    three_stores(fresh_pages(300), fresh_pages(200), fresh_pages(100), fresh_pages(150));
    return 0;
}
