/* Opens paths that someone else chose: inside their root, and with their rights and no more. */
#pragma once

#include "util/types.h"

struct reach {
    int root; /* borrowed: the directory that stands for /, or -1 for ours */
    u32 uid;
};

/* Our own root and rights. */
struct reach reach__own(void);

/*
 * Opens a regular file for reading; nothing else is ever opened, and no symbolic link leads out of
 * the root. Returns the descriptor, which the caller closes, or a negative errno (-ENXIO for
 * another kind of file). `flags` is 0 or O_NOFOLLOW. For another user it changes the process's
 * credentials for a moment, so it belongs in an isolated job.
 */
int reach__open(const struct reach *reach, const char *path, int flags);

/* An O_PATH descriptor of a directory under `root`, or a negative errno. */
int reach__directory(int root, const char *path);
