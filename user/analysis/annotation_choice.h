/* Which functions to annotate. */
#pragma once

#include "analysis/rows.h"

/* All of it is borrowed. A zeroed choice is the hottest few. */
struct annotation_choice {
    const u32 *symbol; /* just this one of the profile's symbols, or NULL */
    struct filter_options filter;
    u64 limit; /* how many at most; 0 for all that are named, or else a few */
};

/*
 * Appends at least one symbol, each with samples and from a file, in the order of the rows of
 * `order`. A name that exists only inlined stands for the functions that it was inlined into.
 * Says in `warnings` what was passed over.
 */
int annotation_choice__resolve(const struct annotation_choice *choice,
                               const struct profile *profile, const struct row_query *order,
                               u32_vec *symbols, string_vec *warnings, struct error *error);
