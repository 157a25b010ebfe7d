/*
 * Two threads fault in bursts, in steady(), until the file STOP exists; then the number of those
 * faults is printed. It gives up after two minutes. Usage: steady_faults STOP
 */
#include <pthread.h>
#include <unistd.h>

#include "touch.h"

#define BURST 40

DEFINE_TOUCH(steady)

struct worker {
    const char *stop;
    long faults;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    char *pages = fresh_pages(BURST);

    do {
        steady(pages, BURST);
        worker->faults += BURST;
        madvise(pages, BURST * STRIDE, MADV_DONTNEED);
        usleep(500);
    } while (access(worker->stop, F_OK) != 0);
    return NULL;
}

int main(int argc, char **argv)
{
    struct worker first = {argv[1], 0}, second = first;
    pthread_t thread;

    alarm(120);
    if (argc != 2 || pthread_create(&thread, NULL, work, &second) != 0)
        return 2;
    work(&first);
    pthread_join(thread, NULL);
    printf("%ld\n", first.faults + second.faults);
    return 0;
}
