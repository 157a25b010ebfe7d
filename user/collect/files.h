/*
 * The files that profiled processes have mapped. Each is opened when it is first mapped and kept
 * open, so its names can be read after it is deleted. Entries and descriptors are bounded.
 */
#pragma once

#include "collect/locate.h"

struct files;

/* Where a file's unwind table is; the unwinder's business. */
struct file_unwinding {
    enum {
        UNWIND_UNREAD,
        UNWIND_LOADED,
        UNWIND_NO_TABLE,
        UNWIND_FAILED
    } state;
    u32 first, words, rows;
    u64 base; /* the link-time address of the first row */
};

/* The cache owns it. It lives while `users` or `object` say that it is needed. */
struct mapped_file {
    char *path;
    char *build_id;
    char *reason; /* why it has no layout, or NULL if it has one */
    bool is_vdso;
    struct located located; /* its root is shared; both descriptors are -1 once it was closed */
    u32 users;              /* mappings, present or past */
    u32 object;             /* in the current window's profile, or NONE if it was not sampled */
    struct file_unwinding unwinding;
};

typedef void file_fn(void *context, struct mapped_file *file);

/* Keeps about `max_open` descriptors. `forget` is called before an entry is freed. */
struct files *files__new(u32 max_open, file_fn *forget, void *context);
/* Accepts NULL. */
void files__free(struct files *files);

/* Opens a program that is about to run, in case it is gone by the time its mapping is reported. */
void files__expect(struct files *files, const char *path);

/*
 * The file behind a mapping, or NULL if that is memory, where any code is generated code.
 * The cache fills in the request's `path` and `spare_fd`.
 */
struct mapped_file *files__get(struct files *files, struct file_request request);

/* Opens a file again, if it was closed, through a process that maps it from `start` to `end`. */
void files__reopen(struct files *files, struct mapped_file *file, u32 pid, u64 start, u64 end);

/* Frees the entries that nothing needs: all of them, or unless `all`, only if there are many. */
void files__sweep(struct files *files, bool all);

u32 files__open_count(const struct files *files);
