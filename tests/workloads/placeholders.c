/* Faults 200 times in inlined code. Tests write over "PLACEHOLDER_NAME" in the compiled program. */
#include "touch.h"

#define PAGES 200

static inline __attribute__((always_inline)) void PLACEHOLDER_NAME_inner(volatile char *page)
{
    *page = 1;
}

__attribute__((noinline)) void PLACEHOLDER_NAME_outer(char *pages)
{
    for (long i = 0; i < PAGES; i++)
        PLACEHOLDER_NAME_inner(pages + i * STRIDE);
}

int main(void)
{
    PLACEHOLDER_NAME_outer(fresh_pages(PAGES));
    return 0;
}
