/* For LD_PRELOAD: the wall clock stands at the second that the file $CLOCK_FILE holds. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const char *path = getenv("CLOCK_FILE");
    FILE *file = clock == CLOCK_REALTIME && path ? fopen(path, "re") : NULL;
    char text[32];

    if (!file)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : 0, 0};
    fclose(file);
    return 0;
}
