/* Three stores on one source line, which fault 300, 200 and 100 times. */
#include "touch.h"

__attribute__((noinline)) void three_stores(volatile char *a, volatile char *b, volatile char *c)
{
    for (long i = 0; i < 300; i++)
        a[i * STRIDE] = 1, b[i % 200 * STRIDE] = 2, c[i % 100 * STRIDE] = 3; /* the line */
}

int main(void)
{
    three_stores(fresh_pages(300), fresh_pages(200), fresh_pages(100));
    return 0;
}
