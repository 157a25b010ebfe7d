/* Stops its parent, and meanwhile maps code on one CPU far more often than a ring can hold. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    cpu_set_t here;

    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof(here), &here);
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < 20000; i++)
        munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
    return kill(getppid(), SIGCONT);
}
