/* Parts of the call tree, merged and listed for reading: who calls a function and what it calls. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/rows.h"

/* A function on a path. Heavier siblings come first, each followed by what lies beyond it. */
struct branch {
    struct row row; /* its location, function and level; `number` is its index in the list */
    struct tree_place place;
    bool inlined;
};

struct branches;

/* Lists only branches with `limit` percent of one of the query's `events`. It borrows the rows. */
struct branches *branches__new(const struct rows *rows, double limit);
/* Accepts NULL. */
void branches__free(struct branches *branches);

/*
 * Each adds to the end of the list. The whole tree starts at depth 0, and the others at depth 1.
 * A recursive function counts once, from its outermost call. Callers share out the row's children
 * figure, or its own samples if the rows have no children.
 */
void branches__add_whole_tree(struct branches *branches);
void branches__add_callers(struct branches *branches, const struct row *row);
void branches__add_callees(struct branches *branches, const struct row *row);

size_t branches__count(const struct branches *branches);
/* It moves when the list grows. */
const struct branch *branches__at(const struct branches *branches, size_t index);

/* By event: all the samples on a branch's path, and those that end there (none for a caller). */
const struct tally *branches__through(const struct branches *branches, size_t index);
const struct tally *branches__self(const struct branches *branches, size_t index);
