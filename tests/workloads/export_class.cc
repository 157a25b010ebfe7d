// Page faults in a constructor, whose symbol has an alias, and in a static, which g++ leaves
// without a mangled name in the debug info.
#include "touch.h"

struct Toucher {
    __attribute__((noinline)) Toucher(volatile char *pages, long count);
};

Toucher::Toucher(volatile char *pages, long count)
{
    for (long i = 0; i < count; i++)
        pages[i * STRIDE] = 1;
}

static __attribute__((noinline)) void hidden(volatile char *pages, long count)
{
    for (long i = 0; i < count; i++)
        pages[i * STRIDE] = 2;
}

int main(int argc, char **)
{
    Toucher toucher(fresh_pages(120), 120 * argc);

    hidden(fresh_pages(80), 80 * argc);
}
