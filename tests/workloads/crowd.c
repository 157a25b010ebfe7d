/* 1,000 children, then 2,000 threads that are all alive at once. Each faults twice. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "touch.h"

#define THREADS 2000
#define CHILDREN 1000

DEFINE_TOUCH(in_thread)
DEFINE_TOUCH(in_child)

static void *run_thread(void *barrier)
{
    pthread_barrier_wait(barrier);
    in_thread(fresh_pages(2), 2);
    return NULL;
}

static void run_threads(void)
{
    static pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small, run_thread, &barrier) != 0)
            exit(1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            in_child(fresh_pages(2), 2);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        ;
    run_threads();
    return 0;
}
