#include "util/indexes.h"

#include <string.h>

u32 *indexes__new(size_t count)
{
    return memset(xreallocarray(NULL, count + 1, sizeof(u32)), 0xff, count * sizeof(u32));
}

u32 *indexes__at(u32_vec *indexes, size_t index)
{
    vec_reserve(indexes, index + 1);
    while (indexes->count <= index)
        indexes->items[indexes->count++] = NONE;
    return &indexes->items[index];
}

struct chains chains__new(size_t groups, size_t items)
{
    return (struct chains){indexes__new(groups), indexes__new(items)};
}

void chains__free(struct chains *chains)
{
    free(chains->first);
    free(chains->next);
    *chains = (struct chains){0};
}
