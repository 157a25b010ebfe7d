/* Stacks rewritten as a tree of labels. Each stack is followed once, however many cells have it. */
#pragma once

#include "profile/profile.h"

/* Paths are numbered from 0, each after its parent. */
struct path {
    u32 parent; /* NONE at a root */
    u32 label;
};

struct paths;

/* Gives the path that `parent` becomes on reaching `location`, by way of paths__child(). */
typedef u32 path_step_fn(struct paths *paths, u32 parent, u32 location, void *context);

/* It borrows the profile and the context. */
struct paths *paths__new(const struct profile *profile, path_step_fn *step, void *context);
void paths__free(struct paths *paths);

/* The path that adds `label` to `parent`, or a root if that is NONE. It is added if it is new. */
u32 paths__child(struct paths *paths, u32 parent, u32 label);

/* The path that the stack `node`, which may be NONE, leads to from `root`. */
u32 paths__follow(struct paths *paths, u32 root, u32 node);

/* All of them; they move when one is added. */
const struct path *paths__items(const struct paths *paths, size_t *count);

/*
 * For each path, whether it is neither a root nor below a path with the same label. Adding up only
 * those counts recursion once. The caller frees the array.
 */
bool *paths__outermost(const struct path *items, size_t count);
