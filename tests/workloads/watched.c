/*
 * Writes `watched` 300 times in its first thread, 100 in another and 50 in a child, reads it 200
 * times, and calls called() 77 times.
 */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long watched;

__attribute__((noipa)) void *writer(void *count)
{
    for (long i = 0; i < (long)count; i++)
        watched = i;
    return NULL;
}

__attribute__((noipa)) void reader(long count)
{
    for (long i = 0; i < count; i++)
        (void)watched;
}

__attribute__((noipa)) void called(void)
{
}

int main(void)
{
    pthread_t thread;

    writer((void *)300);
    reader(200);
    for (int i = 0; i < 77; i++)
        called();
    pthread_create(&thread, NULL, writer, (void *)100);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        writer((void *)50);
        _exit(0);
    }
    wait(NULL);
    return 0;
}
