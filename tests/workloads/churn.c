/*
 * Runs many short processes of many binaries: copies of this program in the current directory, each
 * with a build ID of its own. Each process faults once in brief().
 * Usage: churn PROCESSES BINARIES FIRST_ID
 */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "touch.h"

DEFINE_TOUCH(brief)

static void check(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(1);
    }
}

static void copy_self(const char *path, long id)
{
    static const char note[] = "\3\0\0\0GNU";
    static char image[4 << 20];
    static ssize_t size;
    char *found;
    int fd;

    if (!size) {
        fd = open("/proc/self/exe", O_RDONLY);
        size = read(fd, image, sizeof(image));
        check(size > 0, "read");
        close(fd);
    }
    found = memmem(image, size, note, sizeof(note));
    if (!found)
        abort();
    memcpy(found + sizeof(note), &id, sizeof(id));
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0755);
    check(fd >= 0 && write(fd, image, size) == size && close(fd) == 0, path);
}

int main(int argc, char **argv)
{
    long processes, binaries, first;

    if (argc != 4) {
        brief(fresh_pages(1), 1);
        return argc != 1;
    }
    processes = strtol(argv[1], NULL, 10);
    binaries = strtol(argv[2], NULL, 10);
    first = strtol(argv[3], NULL, 10);
    for (long i = 0; i < processes && binaries > 0; i++) {
        char path[32], *arguments[] = {path, NULL};
        int status;
        pid_t pid;

        snprintf(path, sizeof(path), "./churn-%ld", first + i % binaries);
        if (i < binaries)
            copy_self(path, first + i);
        check(posix_spawn(&pid, path, NULL, NULL, arguments, environ) == 0, path);
        check(waitpid(pid, &status, 0) == pid && status == 0, path);
    }
    return 0;
}
