/* The profile file. profile.proto defines its contents and docs/file-format.md its frame. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"
#include "util/error.h"

#define PROFILE_DEFAULT_PATH "profagg.data"
#define PROFILE_FILE_MODE 0600

/* Writes `profile` to `stream`, which stays the caller's and is usually an outfile's. */
int profile_file__write(const struct profile *profile, FILE *stream, struct error *error);

/* Reads and checks a whole file. The caller frees `*profile`, which is NULL on failure. */
int profile_file__read(const char *path, struct profile **profile, struct error *error);
