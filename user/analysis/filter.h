/* Which samples a reader asked for. */
#pragma once

#include "analysis/names.h"
#include "util/error.h"

/*
 * An empty list lets everything through. Each item is a name or a glob. An object is matched by its
 * path or base name, and a symbol by its mangled or readable name, with or without parameters.
 */
struct filter_options {
    string_vec objects, symbols, comms, pids;
};

struct filter;

/*
 * With `inlined`, a symbol also matches the code that was inlined from it. An item that matches
 * nothing in the profile is an error that suggests a near name. The caller frees `*filter`, which
 * is NULL on failure and when there is nothing to filter.
 */
int filter__new(const struct profile *profile, struct names *names,
                const struct filter_options *options, bool inlined, struct filter **filter,
                struct error *error);
void filter__free(struct filter *filter);

/* A NULL filter keeps everything. */
bool filter__keeps_process(const struct filter *filter, u32 process);
bool filter__keeps_location(const struct filter *filter, u32 location);
/* The same for one of its names__levels(): is it a chosen function, or inlined into one? */
bool filter__keeps_level(const struct filter *filter, u32 location, u32 level);
