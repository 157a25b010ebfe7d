/* Finds the file behind another process's mapping. Paths are that process's, and untrusted. */
#pragma once

#include <sys/stat.h>

#include "collect/sideband.h"
#include "symbols/layout.h"

#define LOCATE_RELATIVES 4

struct file_request {
    const struct side_mapping *mapping;
    const char *path; /* the mapping's, less " (deleted)" */
    u64 time;         /* CLOCK_MONOTONIC when it was mapped, or 0 if it still is */
    /* The thread that mapped it, then ancestors that may share its root; 0 ends the list. */
    u32 tids[LOCATE_RELATIVES];
    int spare_fd; /* a file that may be the same one under another name, or -1 */
};

/* Owns the descriptors and the layout; release them with located__clear(). */
struct located {
    int fd;
    int root; /* the process's, or -1 if that is ours */
    u32 uid;
    u64 opened; /* wall clock */
    struct stat info;
    struct layout layout;
};

/*
 * Opens the file that was mapped, and never another in its place. Gives -ENOEXEC if it was found
 * and is not usable ELF. On failure the message suits a profile object's `reason`.
 */
int locate__file(const struct file_request *request, struct located *file, struct error *error);

/* Whether the open file is still the build that was located. */
bool located__is_intact(const struct located *file);

void located__clear(struct located *file);
