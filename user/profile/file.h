/* The profile file. profile.proto defines its contents and docs/file-format.md its frame. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"
#include "util/error.h"

#define PROFILE_DEFAULT_PATH "profagg.data"
#define PROFILE_FILE_MODE 0600

/*
 * Writes `profile` to `stream`, which stays the caller's and is usually an outfile's. A profile
 * that breaks a rule of profile/check.h is refused. Symbols, locations, nodes, cells and calls are
 * read back in another order, and strings with other ids.
 */
int profile_file__write(const struct profile *profile, FILE *stream, struct error *error);

/*
 * Reads and checks a whole file; "-" is standard input. The caller frees `*profile`, which is NULL
 * on failure. Gives -ENOEXEC if the file is no profile at all, and -EBADMSG if it is damaged.
 */
int profile_file__read(const char *path, struct profile **profile, struct error *error);

/* Whether `path` is a regular file that starts as a profile does, so that no output replaces it. */
bool profile_file__is_at(const char *path);
