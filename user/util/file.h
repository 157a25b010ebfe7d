/* Reading whole files, such as those of /proc and /sys. */
#pragma once

#include "util/types.h"

/*
 * Reads `fd` to its end. `*data` is followed by a NUL and freed by the caller; `size` may be NULL.
 * Returns 0 or a negative errno, -EFBIG if there are more than `limit` bytes.
 */
int file__read_fd(int fd, size_t limit, char **data, size_t *size);

/* The same for a path that only root or the user can have set up. */
int file__read(const char *path, size_t limit, char **data, size_t *size);

/* A short file's text, trimmed, which the caller frees; NULL with errno set if it is unreadable. */
char *file__read_text(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* The number that a file holds, or `fallback`. */
s64 file__read_number(const char *path, s64 fallback);

/* The number after "FIELD:" in a file like /proc/PID/status, past its first line; or -1. */
s64 file__read_field(const char *path, const char *field);

/* Closes a descriptor unless it is negative, and sets it to -1. Keeps errno. */
void file__close(int *fd);
