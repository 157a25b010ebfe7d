/*
 * The directory in which one daemon keeps its windows. A window that cannot be written waits in
 * memory, up to a limit, so a full disk never stops a recording.
 */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

/* The strings are borrowed. */
struct archive_options {
    const char *directory;
    const char *group; /* a name or number, whose members may read the windows; or NULL */
    u64 max_size;      /* or 0 for no limit */
    u64 max_age;       /* ns, or 0 */
};

/* Numbers of windows, unless named otherwise. */
struct archive_status {
    u64 saved, lost, expired; /* since the start */
    u64 errors;               /* attempts to write that failed */
    u64 waiting, stored, stored_bytes;
    u64 last_save; /* wall clock, or 0 */
};

struct archive;

/*
 * Makes the directory if need be and locks it. The caller frees `*archive`, which is NULL on
 * failure.
 */
int archive__open(const struct archive_options *options, struct archive **archive,
                  struct error *error);
/* Accepts NULL. Windows that still wait are lost. */
void archive__free(struct archive *archive);

/* Writes the windows that wait and then this one, and removes expired ones. Trouble is logged. */
void archive__add(struct archive *archive, const struct profile *window);

struct archive_status archive__status(const struct archive *archive);
