/* Faults twice at each of 200 addresses in trickle(), pausing after each fault. */
#include <unistd.h>

#include "touch.h"

#define TEN(code) code code code code code code code code code code
#define FAULT                                                                                      \
    *(pages += STRIDE) = 1;                                                                        \
    usleep(1000);

__attribute__((noinline)) void trickle(volatile char *pages)
{
    TEN(TEN(FAULT FAULT))
}

int main(void)
{
    /* Maps the code now, so that fetching it causes no fault. */
    if (mlockall(MCL_CURRENT) != 0)
        return 1;
    for (int round = 0; round < 2; round++)
        trickle(fresh_pages(201));
    return 0;
}
