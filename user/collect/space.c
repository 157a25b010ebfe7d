#include "collect/space.h"

#include <string.h>

static void hold(const struct mapping *mapping)
{
    if (mapping->file)
        mapping->file->users++;
}

static void release(const struct mapping *mapping)
{
    if (mapping->file)
        mapping->file->users--;
}

struct space *space__new(u32 pid, u64 since, const struct space *parent)
{
    struct space *space = xcalloc(1, sizeof(*space));

    space->pid = pid;
    space->since = since;
    if (!parent)
        return space;
    vec_reserve(&space->mappings, parent->mappings.count);
    vec_for_each (mapping, &parent->mappings) {
        hold(mapping);
        vec_push(&space->mappings, *mapping);
    }
    return space;
}

void generated_code__release(struct generated_code *code)
{
    if (!code || --code->references)
        return;
    jit_map__free(code->map);
    free(code);
}

void space__free(struct space *space)
{
    space__forget_past(space, UINT64_MAX);
    vec_for_each (mapping, &space->mappings)
        release(mapping);
    vec_free(&space->mappings);
    vec_free(&space->past);
    generated_code__release(space->generated);
    free(space);
}

/* The index of the first mapping that ends after `address`. */
static size_t first_after(const struct space *space, u64 address)
{
    size_t low = 0, high = space->mappings.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (space->mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mapping part_of(struct mapping mapping, u64 start, u64 end)
{
    start = max_u64(start, mapping.start);
    mapping.offset += start - mapping.start;
    mapping.start = start;
    mapping.end = min_u64(end, mapping.end);
    hold(&mapping);
    return mapping;
}

/* A JIT compiler that switches its pages between writing and running reports them again and again.
 */
static bool repeats(const struct mapping *old, const struct mapping *new)
{
    return old->start <= new->start &&new->end <= old->end && old->file == new->file &&
           (!new->file || old->offset - old->start == new->offset - new->start);
}

/* Puts `count` mappings in the place of those from `first` up to `last`. */
static void splice_in(struct space *space, size_t first, size_t last, const struct mapping *pieces,
                      size_t count)
{
    size_t after = space->mappings.count - last;

    vec_reserve(&space->mappings, first + count + after);
    memmove(space->mappings.items + first + count, space->mappings.items + last,
            after * sizeof(*pieces));
    memcpy(space->mappings.items + first, pieces, count * sizeof(*pieces));
    space->mappings.count = first + count + after;
}

bool space__map(struct space *space, struct mapping mapping)
{
    size_t first = first_after(space, mapping.start), last = first, count = 0;
    struct mapping *old = space->mappings.items, pieces[3];
    bool matters = mapping.file != NULL;

    if (first < space->mappings.count && repeats(&old[first], &mapping))
        return false;
    for (; last < space->mappings.count && old[last].start < mapping.end; last++) {
        matters = matters || old[last].file || old[last].unwind_version;
        vec_push(&space->past, (struct past_mapping){part_of(old[last], mapping.start, mapping.end),
                                                     mapping.since});
    }
    mapping.unwind_version = matters ? NOT_PUBLISHED : 0;
    if (last > first && old[first].start < mapping.start)
        pieces[count++] = part_of(old[first], 0, mapping.start);
    pieces[count++] = part_of(mapping, mapping.start, mapping.end);
    if (last > first && old[last - 1].end > mapping.end)
        pieces[count++] = part_of(old[last - 1], mapping.end, UINT64_MAX);
    for (size_t i = first; i < last; i++)
        release(&old[i]);
    splice_in(space, first, last, pieces, count);
    return matters;
}

/* The index of the first past mapping that lasted beyond `time`. */
static size_t first_lasting(const struct space *space, u64 time)
{
    size_t low = 0, high = space->past.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (space->past.items[middle].until <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct mapping *space__find(const struct space *space, u64 address, u64 time)
{
    size_t index = first_after(space, address);

    if (index == space->mappings.count || address < space->mappings.items[index].start)
        return NULL;
    if (space->mappings.items[index].since <= time)
        return &space->mappings.items[index];
    for (size_t i = first_lasting(space, time); i < space->past.count; i++) {
        const struct mapping *past = &space->past.items[i].mapping;

        if (past->start <= address && address < past->end)
            return past->since <= time ? past : NULL;
    }
    return NULL;
}

void space__forget_past(struct space *space, u64 time)
{
    size_t count = first_lasting(space, time);

    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        release(&space->past.items[i].mapping);
    space->past.count -= count;
    memmove(space->past.items, space->past.items + count,
            space->past.count * sizeof(*space->past.items));
}

struct generated_code *space__generated(struct space *space, const struct space *parent)
{
    if (!space->generated) {
        const struct jit_map *view = parent && parent->generated ? parent->generated->map : NULL;

        space->generated =
            xmemdup(&(struct generated_code){jit_map__new(space->pid, view), 1, space->pid, NONE},
                    sizeof(*space->generated));
    }
    return space->generated;
}
