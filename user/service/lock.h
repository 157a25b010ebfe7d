/* A lock on a file. It ends with its process however that ends, and no child inherits it. */
#pragma once

#include "util/error.h"

/*
 * Creates the file if need be and locks it until the caller closes `*fd`, which is -1 on failure.
 * Returns -EBUSY if another process holds it; the message calls that one a `command`.
 */
int lock__take(const char *path, const char *command, int *fd, struct error *error);

/* Whether `fd`, which may be -1, is still the file at `path`. */
bool lock__holds(const char *path, int fd);
