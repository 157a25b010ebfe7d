#include "profile/builder.h"

#include <string.h>

#include "util/saturate.h"

#define CELL_KEY_SIZE offsetof(struct profile_cell, samples)

struct address_key {
    u64 address;
    u32 object;
    u32 name;
};

struct object_key {
    string_id path, build_id, fingerprint, reason;
    u32 kind;
};

struct builder {
    struct profile *profile;
    struct keyset *objects, *symbols, *locations, *nodes, *processes, *cells, *calls;
    u32_vec last_cell; /* for each location, plus one: most have a single cell */
};

struct builder *builder__new(struct profile *profile)
{
    struct builder *builder = xcalloc(1, sizeof(*builder));

    builder->profile = profile;
    builder->objects = keyset__new(sizeof(struct object_key));
    builder->symbols = keyset__new(sizeof(struct address_key));
    builder->locations = keyset__new(sizeof(struct address_key));
    builder->nodes = keyset__new(sizeof(struct profile_node));
    builder->processes = keyset__new(sizeof(struct profile_process));
    builder->cells = keyset__new(CELL_KEY_SIZE);
    builder->calls = keyset__new(2 * sizeof(u32));
    return builder;
}

void builder__free(struct builder *builder)
{
    if (!builder)
        return;
    keyset__free(builder->objects);
    keyset__free(builder->symbols);
    keyset__free(builder->locations);
    keyset__free(builder->nodes);
    keyset__free(builder->processes);
    keyset__free(builder->cells);
    keyset__free(builder->calls);
    vec_free(&builder->last_cell);
    free(builder);
}

u32 builder__object(struct builder *builder, const struct profile_object *object)
{
    struct object_key key = {object->path, object->build_id, object->fingerprint,
                             object->kind == OBJECT_UNKNOWN ? object->reason : 0, object->kind};
    bool added;
    u32 index = keyset__add(builder->objects, &key, &added);

    if (added)
        vec_push(&builder->profile->objects, *object);
    return index;
}

u32 builder__symbol(struct builder *builder, const struct profile_symbol *symbol)
{
    struct address_key key = {symbol->address, symbol->object, symbol->name};
    bool added;
    u32 index = keyset__add(builder->symbols, &key, &added);

    if (added)
        vec_push(&builder->profile->symbols, *symbol);
    return index;
}

u32 builder__location(struct builder *builder, u32 object, u64 address, u32 symbol)
{
    bool generated = builder->profile->objects.items[object].kind == OBJECT_GENERATED, added;
    struct address_key key = {address, object, generated ? symbol : NONE};
    u32 index = keyset__add(builder->locations, &key, &added);

    if (added)
        vec_push(&builder->profile->locations,
                 (struct profile_location){.address = address, .object = object, .symbol = symbol});
    return index;
}

u32 builder__node(struct builder *builder, u32 parent, u32 location)
{
    struct profile_node node = {parent, location};
    bool added;
    u32 index = keyset__add(builder->nodes, &node, &added);

    if (added)
        vec_push(&builder->profile->nodes, node);
    return index;
}

u32 builder__truncated(struct builder *builder)
{
    string_id name = profile__intern(builder->profile, "[truncated]");
    u32 object =
        builder__object(builder, &(struct profile_object){.path = name, .kind = OBJECT_TRUNCATED});
    u32 symbol = builder__symbol(builder, &(struct profile_symbol){.object = object, .name = name});

    return builder__node(builder, NONE, builder__location(builder, object, 0, symbol));
}

u32 builder__process(struct builder *builder, const struct profile_process *process)
{
    bool added;
    u32 index = keyset__add(builder->processes, process, &added);

    if (added)
        vec_push(&builder->profile->processes, *process);
    return index;
}

static u32 find_cell(struct builder *builder, const struct profile_cell *cell, bool *added)
{
    u32 *last;

    if (cell->location >= builder->last_cell.count)
        vec_resize(&builder->last_cell, builder->profile->locations.count);
    last = &builder->last_cell.items[cell->location];
    *added = false;
    if (!*last || memcmp(&builder->profile->cells.items[*last - 1], cell, CELL_KEY_SIZE) != 0)
        *last = keyset__add(builder->cells, cell, added) + 1;
    return *last - 1;
}

void builder__add_cell(struct builder *builder, const struct profile_cell *cell)
{
    bool added;
    u32 index = find_cell(builder, cell, &added);
    struct profile_cell *held;

    if (added) {
        vec_push(&builder->profile->cells, *cell);
        return;
    }
    held = &builder->profile->cells.items[index];
    held->samples = saturating_add(held->samples, cell->samples);
    held->total = saturating_add(held->total, cell->total);
    held->peak = max_u64(held->peak, cell->peak);
}

void builder__add_call(struct builder *builder, const struct profile_call *call)
{
    u32 key[2] = {call->process, call->node};
    bool added;
    u32 index = keyset__add(builder->calls, key, &added);

    if (added)
        vec_push(&builder->profile->calls, *call);
    else
        call_stats__merge(&builder->profile->calls.items[index].stats, &call->stats);
}
