/*
 * Faults a known number of times in three functions: 3000 in first(), 2000 in second() and 1000 in
 * third(), each time that work() runs.
 *
 *   faults           once
 *   faults threads   once in each of 4 threads
 *   faults forks     once in each of 4 children
 *   faults wait      prints its second thread's id; after a line on stdin, once in the main thread,
 *                    once in that thread and once in a new one
 */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "touch.h"

#define WORKERS 4

DEFINE_TOUCH(first)
DEFINE_TOUCH(second)
DEFINE_TOUCH(third)

static void *work(void *unused)
{
    first(fresh_pages(3000), 3000);
    second(fresh_pages(2000), 2000);
    third(fresh_pages(1000), 1000);
    return unused;
}

static void *announce_then_work(void *barrier)
{
    printf("%d\n", gettid());
    fflush(stdout);
    pthread_barrier_wait(barrier);
    return work(NULL);
}

static void run_threads(void)
{
    pthread_t threads[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void run_forks(void)
{
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            work(NULL);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        ;
}

static void run_when_told(void)
{
    pthread_barrier_t barrier;
    pthread_t early, late;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&early, NULL, announce_then_work, &barrier);
    getchar();
    pthread_barrier_wait(&barrier);
    pthread_create(&late, NULL, work, NULL);
    work(NULL);
    pthread_join(late, NULL);
    pthread_join(early, NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    if (strcmp(mode, "threads") == 0)
        run_threads();
    else if (strcmp(mode, "forks") == 0)
        run_forks();
    else if (strcmp(mode, "wait") == 0)
        run_when_told();
    else
        work(NULL);
    return 0;
}
