/* Matches globs against a symbol's name in the forms that people type. */
#pragma once

#include "util/vec.h"

/* Owns its strings; release it with name_forms__clear(). */
struct name_forms {
    char *symbol;      /* _ZN3app5parseIiEEvPKc.isra.0, without a version */
    char *readable;    /* void app::parse<int>(char const*).isra.0 */
    char *bare;        /* app::parse<int> */
    char *plain;       /* app::parse */
    size_t after_type; /* where the name begins in `readable` */
};

struct name_forms name_forms__of(const char *symbol);
void name_forms__clear(struct name_forms *forms);

/* Outer namespaces and classes may be left off, unless the glob starts with "::". */
bool name_forms__match(const struct name_forms *forms, const char *glob);

/* Appends the trimmed globs of a list, which is split at the commas that are not in brackets. */
void globs__split(const char *list, string_vec *globs);

#define NEAR_NAMES 5

/* The names nearest to a glob that matched nothing. Start with {.glob = glob}, which is borrowed.
 */
struct near_names {
    const char *glob;
    struct {
        char *name;
        unsigned distance;
    } best[NEAR_NAMES];
};

void near_names__consider(struct near_names *near, const struct name_forms *forms);

/* Releases `near`, and returns its names as a list that the caller frees, or NULL. */
char *near_names__finish(struct near_names *near);
