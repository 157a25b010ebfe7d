/* Keeps a command from writing over what it reads. */
#pragma once

#include <sys/stat.h>

#include "util/types.h"

/* Whether both paths lead to one regular file. */
static inline bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
