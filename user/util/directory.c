#include "util/directory.h"

#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"

int directory__make(const char *path, mode_t mode, struct error *error)
{
    char *prefix = xasprintf("%s/", path);
    int result = 0;

    for (char *slash = prefix; !result && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(prefix, mode) != 0 && errno != EEXIST)
            result = error__errno(error, "cannot make the directory %s", prefix);
        *slash = '/';
    }
    free(prefix);
    return result;
}
