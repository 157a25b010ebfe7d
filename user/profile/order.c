#include "profile/order.h"

#include <string.h>

/* What a row is sorted by, most significant part first, and which row it is. */
struct rank {
    u64 first, second;
    u32 third;
    u32 row;
};

typedef VEC(struct rank) rank_vec;

static int compare_keys(const struct rank *a, const struct rank *b)
{
    if (a->first != b->first)
        return COMPARE(a->first, b->first);
    return a->second != b->second ? COMPARE(a->second, b->second) : COMPARE(a->third, b->third);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = compare_keys(a, b);

    return order ? order : COMPARE(a->row, b->row);
}

/* Whether a rank of a sorted vector has another key than the one before it. */
static bool is_new(const rank_vec *ranks, const struct rank *rank)
{
    return rank == ranks->items || compare_keys(rank - 1, rank) != 0;
}

static u32 renumber(const u32 *numbers, u32 index)
{
    return index == NONE ? NONE : numbers[index];
}

static struct rank rank_location(const struct profile *profile, u32 row, u32 symbol)
{
    const struct profile_location *location = &profile->locations.items[row];
    bool generated = profile->objects.items[location->object].kind == OBJECT_GENERATED;

    return (struct rank){location->object, location->address, generated ? symbol : 0, row};
}

static int compare_cells(const void *left, const void *right)
{
    const struct profile_cell *a = left, *b = right;

    if (a->event != b->event)
        return COMPARE(a->event, b->event);
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->callers != b->callers ? COMPARE(a->callers, b->callers)
                                    : COMPARE(a->location, b->location);
}

static int compare_calls(const void *left, const void *right)
{
    const struct profile_call *a = left, *b = right;

    return a->process != b->process ? COMPARE(a->process, b->process) : COMPARE(a->node, b->node);
}

/* This and the next two return the new number of each row, in an array that the caller frees. */
static u32 *sort_symbols(const struct profile *profile, struct profile *sorted)
{
    u32 *numbers = xcalloc(profile->symbols.count, sizeof(*numbers));
    rank_vec ranks = {0};

    vec_for_each (symbol, &profile->symbols)
        vec_push(&ranks, (struct rank){symbol->object, symbol->address, symbol->name,
                                       symbol - profile->symbols.items});
    vec_sort(&ranks, compare_ranks);
    vec_for_each (rank, &ranks) {
        if (is_new(&ranks, rank))
            vec_push(&sorted->symbols, profile->symbols.items[rank->row]);
        numbers[rank->row] = sorted->symbols.count - 1;
    }
    vec_free(&ranks);
    return numbers;
}

static u32 *sort_locations(const struct profile *profile, const u32 *symbols,
                           struct profile *sorted)
{
    u32 *numbers = xcalloc(profile->locations.count, sizeof(*numbers));
    rank_vec ranks = {0};

    for (u32 i = 0; i < profile->locations.count; i++)
        vec_push(&ranks,
                 rank_location(profile, i, renumber(symbols, profile->locations.items[i].symbol)));
    vec_sort(&ranks, compare_ranks);
    vec_for_each (rank, &ranks) {
        const struct profile_location *old = &profile->locations.items[rank->row];

        if (is_new(&ranks, rank)) {
            vec_push(&sorted->locations,
                     (struct profile_location){old->address, old->object,
                                               renumber(symbols, old->symbol), sorted->frames.count,
                                               old->frame_count});
            for (u32 i = 0; i < old->frame_count; i++)
                vec_push(&sorted->frames, profile->frames.items[old->first_frame + i]);
        }
        numbers[rank->row] = sorted->locations.count - 1;
    }
    vec_free(&ranks);
    return numbers;
}

/* The first child and the next sibling of each node. The roots are the children of node `count`. */
struct family {
    u32 *first_child, *next_sibling;
};

static struct family find_family(const struct profile *profile)
{
    size_t count = profile->nodes.count;
    struct family family = {xcalloc(count + 1, sizeof(u32)), xcalloc(count, sizeof(u32))};

    memset(family.first_child, 0xff, (count + 1) * sizeof(u32));
    for (u32 i = 0; i < count; i++) {
        u32 *first = &family.first_child[min_u64(profile->nodes.items[i].parent, count)];

        family.next_sibling[i] = *first;
        *first = i;
    }
    return family;
}

static int compare_ranks_descending(const void *left, const void *right)
{
    return compare_ranks(right, left);
}

/*
 * Depth first, so that a chain of calls that recurs is a run of bytes that recurs. `pending` is a
 * stack of nodes keyed by their new parent and location, on which equal nodes lie together.
 */
static u32 *sort_nodes(const struct profile *profile, const u32 *locations, struct profile *sorted)
{
    u32 *numbers = xcalloc(profile->nodes.count, sizeof(*numbers));
    struct family family = find_family(profile);
    rank_vec pending = {0}, children = {0};

    vec_push(&pending, (struct rank){.row = profile->nodes.count});
    while (pending.count) {
        struct rank top = *vec_last(&pending);
        u32 number = top.row == profile->nodes.count ? NONE : sorted->nodes.count;

        if (number != NONE)
            vec_push(&sorted->nodes, (struct profile_node){top.first, top.second});
        children.count = 0;
        while (pending.count && compare_keys(vec_last(&pending), &top) == 0) {
            u32 row = pending.items[--pending.count].row;

            if (number != NONE)
                numbers[row] = number;
            for (u32 i = family.first_child[row]; i != NONE; i = family.next_sibling[i])
                vec_push(&children,
                         (struct rank){number, locations[profile->nodes.items[i].location], 0, i});
        }
        vec_sort(&children, compare_ranks_descending);
        vec_for_each (child, &children)
            vec_push(&pending, *child);
    }
    vec_free(&children);
    vec_free(&pending);
    free(family.first_child);
    free(family.next_sibling);
    return numbers;
}

static void sort_cells(const struct profile *profile, const u32 *locations, const u32 *nodes,
                       struct profile *sorted)
{
    size_t kept = 0;

    vec_reserve(&sorted->cells, profile->cells.count);
    vec_for_each (cell, &profile->cells) {
        vec_push(&sorted->cells, *cell);
        vec_last(&sorted->cells)->location = locations[cell->location];
        vec_last(&sorted->cells)->callers = renumber(nodes, cell->callers);
    }
    vec_sort(&sorted->cells, compare_cells);
    vec_for_each (cell, &sorted->cells) {
        struct profile_cell *last = &sorted->cells.items[kept ? kept - 1 : 0];

        if (!kept || compare_cells(last, cell) != 0) {
            sorted->cells.items[kept++] = *cell;
            continue;
        }
        last->samples += cell->samples;
        last->total += cell->total;
        last->peak = max_u64(last->peak, cell->peak);
    }
    sorted->cells.count = kept;
}

static void sort_calls(const struct profile *profile, const u32 *nodes, struct profile *sorted)
{
    rank_vec ranks = {0};

    vec_for_each (call, &profile->calls)
        vec_push(&ranks,
                 (struct rank){call->process, nodes[call->node], 0, call - profile->calls.items});
    vec_sort(&ranks, compare_ranks);
    vec_for_each (rank, &ranks) {
        const struct call_stats *stats = &profile->calls.items[rank->row].stats;

        if (is_new(&ranks, rank))
            vec_push(&sorted->calls, (struct profile_call){rank->first, rank->second, *stats});
        else
            call_stats__merge(&vec_last(&sorted->calls)->stats, stats);
    }
    vec_free(&ranks);
}

void profile_order__sort(const struct profile *profile, struct profile *sorted)
{
    const struct profile empty = {0};
    u32 *symbols, *locations, *nodes;

    *sorted = *profile;
    sorted->symbols = empty.symbols;
    sorted->frames = empty.frames;
    sorted->locations = empty.locations;
    sorted->nodes = empty.nodes;
    sorted->cells = empty.cells;
    sorted->calls = empty.calls;
    symbols = sort_symbols(profile, sorted);
    locations = sort_locations(profile, symbols, sorted);
    nodes = sort_nodes(profile, locations, sorted);
    sort_cells(profile, locations, nodes, sorted);
    sort_calls(profile, nodes, sorted);
    free(symbols);
    free(locations);
    free(nodes);
}

void profile_order__release(struct profile *sorted)
{
    vec_free(&sorted->symbols);
    vec_free(&sorted->frames);
    vec_free(&sorted->locations);
    vec_free(&sorted->nodes);
    vec_free(&sorted->cells);
    vec_free(&sorted->calls);
}

static bool siblings_ascend(const struct profile *profile)
{
    size_t count = profile->nodes.count;
    u32 *least_next = xcalloc(count + 1, sizeof(*least_next));
    bool ascend = true;

    vec_for_each (node, &profile->nodes) {
        u32 *least = &least_next[min_u64(node->parent, count)];

        ascend = ascend && node->location >= *least;
        *least = node->location + 1;
    }
    free(least_next);
    return ascend;
}

bool profile_order__holds(const struct profile *profile)
{
    for (u32 i = 1; i < profile->locations.count; i++) {
        struct rank before = rank_location(profile, i - 1, profile->locations.items[i - 1].symbol);
        struct rank rank = rank_location(profile, i, profile->locations.items[i].symbol);

        if (compare_keys(&before, &rank) >= 0)
            return false;
    }
    for (size_t i = 1; i < profile->cells.count; i++)
        if (compare_cells(&profile->cells.items[i - 1], &profile->cells.items[i]) >= 0)
            return false;
    for (size_t i = 1; i < profile->calls.count; i++)
        if (compare_calls(&profile->calls.items[i - 1], &profile->calls.items[i]) >= 0)
            return false;
    return siblings_ascend(profile);
}
