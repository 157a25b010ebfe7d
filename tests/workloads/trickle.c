/*
 * Faults twice at each of 200 addresses in trickle(). After each fault it waits until its parent,
 * profagg, is idle, so that no table has to wait for a drain however busy the machine is.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "touch.h"

#define TEN(code) code code code code code code code code code code
#define FAULT                                                                                      \
    *(pages += STRIDE) = 1;                                                                        \
    wait_until_idle(parent);

static __attribute__((noinline)) void wait_until_idle(int wchan)
{
    char place[64];
    ssize_t length;

    do {
        usleep(100);
        length = pread(wchan, place, sizeof(place) - 1, 0);
        if (length < 0)
            exit(1);
        place[length] = '\0';
    } while (!strstr(place, "ep_poll") && !strstr(place, "epoll"));
}

__attribute__((noinline)) void trickle(volatile char *pages, int parent)
{
    wait_until_idle(parent);
    TEN(TEN(FAULT FAULT))
}

int main(void)
{
    char path[32];
    int parent;

    snprintf(path, sizeof(path), "/proc/%d/wchan", getppid());
    parent = open(path, O_RDONLY);
    /* Maps the code now, so that fetching it causes no fault. */
    if (mlockall(MCL_CURRENT) != 0)
        return 1;
    for (int round = 0; round < 2; round++)
        trickle(fresh_pages(201), parent);
    return 0;
}
