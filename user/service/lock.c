#include "service/lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"

int lock__take(const char *path, const char *command, int *fd, struct error *error)
{
    struct flock lock = {.l_type = F_WRLCK};
    int result;

    /* Whoever can open the file can lock it, so only its owner may. */
    *fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    if (*fd < 0)
        return error__errno(error, "cannot write %s", path);
    if (fcntl(*fd, F_SETLK, &lock) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES) {
        result = error__set(error, EBUSY, "another profagg %s holds %s", command, path);
        if (fcntl(*fd, F_GETLK, &lock) == 0 && lock.l_pid > 0)
            error__append(error, " (pid %d)", lock.l_pid);
    } else {
        result = error__errno(error, "cannot lock %s", path);
    }
    file__close(fd);
    return result;
}

bool lock__holds(const char *path, int fd)
{
    struct stat held, named;

    return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}
