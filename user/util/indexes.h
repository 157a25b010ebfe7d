/* Arrays of indexes in which NONE marks what is not set yet. */
#pragma once

#include "util/vec.h"

/* `count` times NONE; the caller frees it. */
u32 *indexes__new(size_t count) NEVER_NULL;

/* The place of item `index`, after growing the vector with NONE as far as needed. */
u32 *indexes__at(u32_vec *indexes, size_t index) NEVER_NULL;

/* Items sorted into groups: `for (i = chains.first[group]; i != NONE; i = chains.next[i])`. */
struct chains {
    u32 *first, *next;
};

/* Empty groups; release them with chains__free(). */
struct chains chains__new(size_t groups, size_t items);
void chains__free(struct chains *chains);

/* Puts an item, which is in no group yet, at the front of one. */
static inline void chains__add(struct chains *chains, u32 group, u32 item)
{
    chains->next[item] = chains->first[group];
    chains->first[group] = item;
}
