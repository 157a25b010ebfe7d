#include "util/descriptor.h"

#include "util/alloc.h"

char *descriptor__path(int fd)
{
    char *link = xasprintf("/proc/self/fd/%d", fd), *path = realpath(link, NULL);

    free(link);
    return path;
}
