/* One window of a recording: drained tables go in, and a named profile comes out. */
#pragma once

#include "collect/cgroups.h"
#include "collect/spaces.h"
#include "collect/tables.h"
#include "symbols/kernel.h"

struct window;

/* What a window borrows. It all outlives the window. */
struct window_sources {
    struct spaces *spaces;
    struct files *files;
    struct cgroups *cgroups;
    struct kernel_names *kernel;
    const struct naming_options *naming;
    const u64 *unwind_version; /* the latest that the unwinder has published; NULL without one */
};

struct window *window__new(const struct window_sources *sources);
/* Accepts NULL. */
void window__free(struct window *window);

/* The profile so far, without names. The window owns it. */
struct profile *window__profile(struct window *window);

/* Adds a table's cells. The side band must have been read since the table was closed. */
void window__add_table(struct window *window, const struct table_view *table);

bool window__has_kernel_samples(const struct window *window);

/* Names the addresses, frees the window and returns its profile, which the caller frees. */
struct profile *window__finish(struct window *window);
