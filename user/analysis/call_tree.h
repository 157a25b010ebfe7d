/*
 * A profile's stacks as one tree of functions, outermost first, with inlined frames expanded. Calls
 * of one function from one path share a node, whatever their line or process. Stacks that were cut
 * short hang under "[truncated]". A profile without stacks gives a tree of inline stacks, and one
 * from `calls` a tree of its traced paths.
 */
#pragma once

#include "analysis/filter.h"
#include "analysis/functions.h"
#include "analysis/rule.h"

#define TREE_ROOT 0

/* A node comes after its parent, so a backward loop visits children first. */
struct tree_node {
    u32 parent;   /* NONE at TREE_ROOT, which stands for the whole profile and has no function */
    u32 function; /* in `functions` */
    u32 location; /* one place that led here; names__level(location, level) is the node's name */
    u32 level;
    bool inlined; /* into its parent */
};

struct call_tree {
    const struct profile *profile;
    struct functions *functions;
    VEC(struct tree_node) nodes;
    /* Without `max`; those of a node and event are at [node * events.count + event]. */
    struct tally *self, *inclusive;
    u32 *of_cell; /* the node in which each of the profile's cells ends; NONE if filtered out */
    u32 *of_call; /* the same for its calls */
};

/* It borrows the profile. Only the filter's processes count; `filter` may be NULL. */
struct call_tree *call_tree__new(const struct profile *profile, const struct filter *filter);
/* Accepts NULL. */
void call_tree__free(struct call_tree *tree);

/* Where a line stands in a tree that is listed depth first. */
struct tree_place {
    u32 depth;
    bool first, last; /* of its siblings that are listed */
};
