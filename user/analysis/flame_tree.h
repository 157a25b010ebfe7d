/* Adds the stacks of profiles to a flame's functions, sites and nodes, without repeats. */
#pragma once

#include "analysis/flame.h"

struct flame_tree;

/* Gives an empty flame its root. It borrows both arguments; `sources` may be NULL. */
struct flame_tree *flame_tree__new(struct flame *flame, struct sources *sources);
void flame_tree__free(struct flame_tree *tree);

/*
 * Adds a profile's stacks, and appends the node in which each of its cells (or calls) ends.
 * Without a baseline, stacks are grouped by command name if there are several, and a profile
 * without stacks by object.
 */
void flame_tree__add(struct flame_tree *tree, const struct profile *profile, u32_vec *ends);
