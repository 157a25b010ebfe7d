/*
 * What a flame graph shows: the stacks of a profile, and of a baseline if there is one, as one tree
 * of source lines. The page merges the lines of a function into a frame, in either direction.
 */
#pragma once

#include "profile/profile.h"
#include "symbols/sources.h"
#include "util/error.h"

enum flame_side {
    FLAME_PROFILE,
    FLAME_BASELINE,
    FLAME_SIDES,
};

enum flame_kind {
    FLAME_GROUP, /* no function: the root, a command's name or an object */
    FLAME_NATIVE,
    FLAME_KERNEL,
    FLAME_GENERATED,
    FLAME_UNNAMED,
    FLAME_TRUNCATED,
};

/* A `string_id` here is a number in the flame's `strings`, where 0 is "". */
struct flame_function {
    string_id name;
    string_id brief; /* for a frame that the name does not fit in */
    string_id object;
    enum flame_kind kind;
};

/* A line of a function. */
struct flame_site {
    u32 function;
    string_id file;
    u32 line;
    string_id text; /* of the line, without its indentation */
    bool inlined;
};

/* Node 0 is the root, with site 0 and function 0. Parents come first. */
struct flame_node {
    u32 parent;
    u32 site;
};

/* What fell in each node itself. For traced calls, amounts are ns and samples are calls. */
struct flame_series {
    u64_vec amounts, samples;
    VEC(struct call_stats *) calls; /* empty unless calls were traced; NULL where a node has none */
};

struct flame_event {
    string_id name;
    bool nanoseconds;
    struct flame_series sides[FLAME_SIDES];
};

struct flame {
    const struct profile *profile;
    bool has_baseline;
    struct keyset *strings;
    VEC(struct flame_function) functions;
    VEC(struct flame_site) sites;
    VEC(struct flame_node) nodes;
    VEC(struct flame_event) events; /* at least one, and each has samples on every side */
    string_vec warnings;
};

struct flame_query {
    const struct profile *baseline; /* or NULL; its functions are matched by name alone */
    const string_vec *events;       /* the text of each --event */
    struct sources *sources;        /* or NULL, to leave the text of lines out */
};

/*
 * Fails if there is nothing to draw or to compare. The result borrows `profile`; the caller frees
 * it, and it is NULL on failure.
 */
int flame__new(const struct profile *profile, const struct flame_query *query, struct flame **flame,
               struct error *error);
/* Accepts NULL. */
void flame__free(struct flame *flame);
