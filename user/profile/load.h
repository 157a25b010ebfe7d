/* Reads the profiles that files and directories hold, as one. */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

/* All of it is borrowed. */
struct load_request {
    char *const *paths; /* files and directories; at least one */
    size_t count;
    /* Only profiles that overlap this period are read, each in full. `until` may be UINT64_MAX. */
    u64 since, until;
    const char *output; /* a file that is about to be replaced, so no directory may supply it */
};

/*
 * A directory stands for a daemon's windows if it has any, and else for every profile directly in
 * it. What is left out though it looks like a profile, or is read twice, gets a notice. Finding
 * nothing is an error. The caller frees `*profile`, which is NULL on failure.
 */
int profiles__load(const struct load_request *request, struct profile **profile,
                   struct error *error);

/* Whether profiles__load() takes `path` for a directory. */
bool profiles__is_directory(const char *path);
