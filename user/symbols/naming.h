/*
 * Gives a profile's locations their symbols, lines and inline frames. It appends to the profile's
 * tables directly, so a builder of that profile must not be used afterwards. A file that is
 * missing, changed or corrupt is no failure: its object gets a `reason`, or the profile a notice.
 */
#pragma once

#include "profile/profile.h"
#include "util/error.h"

/* Where to look for files and how much to read. All of it is borrowed; zeroes are the defaults. */
struct naming_options {
    bool no_lines;         /* symbols only */
    const char *symfs;     /* a directory that stands for / */
    string_vec debug_dirs; /* searched before /usr/lib/debug */
    string_vec binaries;   /* files that stand in for the objects with their build IDs */
};

/* A file as the profiled process had it. The descriptors stay the caller's. */
struct naming_source {
    u32 object; /* an OBJECT_FILE or OBJECT_VDSO */
    int fd;     /* open for reading, or -1 to search for it by path and build ID */
    int root;   /* an O_PATH descriptor of the process's root, or -1 if that is ours */
    u32 uid;    /* the process's owner; nothing that this user could not read is read for it */
};

/* Names the objects of a fresh recording. */
void naming__name_recorded(struct profile *profile, const struct naming_source *sources,
                           size_t count, const struct naming_options *options);

/* Adds lines to the kernel's named locations, if a vmlinux of that build has debug info. */
void naming__add_kernel_lines(struct profile *profile, u32 object,
                              const struct naming_options *options);

/* Adds the symbols and lines that a stored profile lacks, from files with the same identity. */
void naming__complete(struct profile *profile, const struct naming_options *options);

/*
 * Finds the file that holds an object's code and opens it for reading; the caller closes `*fd`.
 * A file of another build is refused with -ESTALE, and none at all gives -ENOENT.
 */
int naming__open_code(const struct profile *profile, u32 object,
                      const struct naming_options *options, int *fd, struct error *error);

/* The same for the file that holds its DWARF: that file itself, or a separate one; or -ENOENT. */
int naming__open_debug(const struct profile *profile, u32 object,
                       const struct naming_options *options, int *fd, struct error *error);

/* A copy of this kernel's vDSO as a file, which the caller closes; or a negative errno. */
int naming__open_vdso(void);
