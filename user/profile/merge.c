#include "profile/merge.h"

#include <string.h>

#include "profile/builder.h"
#include "profile/check.h"
#include "profile/event_match.h"
#include "profile/merge_events.h"
#include "util/saturate.h"

/* Past this many, notices are only counted: a month of windows may each have their own. */
#define MAX_NOTICES 32

struct object_key {
    u32 kind;
    string_id build_id, fingerprint;
    string_id path, detail; /* only for an object that has neither of those */
};

struct symbol_key {
    u64 address;
    u32 object;
    string_id name; /* only in generated code; elsewhere two names at one address are aliases */
};

struct merger {
    struct profile *sum;
    struct builder *builder;
    struct keyset *objects, *symbols, *notices;
    VEC(bool) lines_sought; /* by location: some profile had its object's debug info */
    struct profile_totals totals;
    u64 added;                           /* profiles */
    u64 measured_in[PROFILE_MAX_EVENTS]; /* how many of them */
    u64 with_stacks;                     /* likewise */
    u64 notices_left_out;
    u32 mismatched; /* an object whose copies name one address differently, or NONE */
};

/* One profile on its way in, and where its rows have gone. */
struct source {
    const struct profile *profile;
    string_id *strings; /* 0 until it is needed */
    u32 *events, *objects, *symbols, *locations, *nodes, *processes;
};

struct merger *merger__new(void)
{
    struct merger *merger = xcalloc(1, sizeof(*merger));

    merger->sum = profile__new();
    merger->sum->recordings = 0;
    merger->builder = builder__new(merger->sum);
    merger->objects = keyset__new(sizeof(struct object_key));
    merger->symbols = keyset__new(sizeof(struct symbol_key));
    merger->notices = keyset__new(0);
    merger->mismatched = NONE;
    return merger;
}

void merger__free(struct merger *merger)
{
    if (!merger)
        return;
    builder__free(merger->builder);
    profile__free(merger->sum);
    keyset__free(merger->objects);
    keyset__free(merger->symbols);
    keyset__free(merger->notices);
    vec_free(&merger->lines_sought);
    free(merger);
}

static string_id take_string(struct merger *merger, const struct source *source, string_id id)
{
    if (id && !source->strings[id])
        source->strings[id] = profile__intern(merger->sum, profile__string(source->profile, id));
    return source->strings[id];
}

/* What all the profiles agree on, or "". */
static void agree(struct merger *merger, const struct source *source, string_id *held, string_id id)
{
    if (!merger->added)
        *held = take_string(merger, source, id);
    else if (strcmp(profile__string(merger->sum, *held), profile__string(source->profile, id)) != 0)
        *held = 0;
}

static void add_header(struct merger *merger, const struct source *source)
{
    const struct profile *from = source->profile;
    struct profile *sum = merger->sum;

    if (from->start_time && (!sum->start_time || from->start_time < sum->start_time))
        sum->start_time = from->start_time;
    sum->end_time = max_u64(sum->end_time, from->end_time);
    sum->duration = saturating_add(sum->duration, from->duration);
    sum->recordings = saturating_add(sum->recordings, from->recordings);
    sum->lost_side_band = saturating_add(sum->lost_side_band, from->lost_side_band);
    sum->lost_calls += from->lost_calls;
    sum->call_cost = max_u64(sum->call_cost, from->call_cost);
    sum->stacks = max_u64(sum->stacks, from->stacks);
    merger->with_stacks += from->stacks != STACKS_NONE;
    agree(merger, source, &sum->host, from->host);
    agree(merger, source, &sum->kernel_release, from->kernel_release);
    agree(merger, source, &sum->architecture, from->architecture);
    agree(merger, source, &sum->target, from->target);
}

static void add_notices(struct merger *merger, const struct source *source)
{
    vec_for_each (notice, &source->profile->notices) {
        const char *text = profile__string(source->profile, *notice);

        if (keyset__find(merger->notices, text) != NONE)
            continue;
        if (keyset__count(merger->notices) == MAX_NOTICES) {
            merger->notices_left_out++;
            continue;
        }
        keyset__add(merger->notices, text, NULL);
        vec_push(&merger->sum->notices, take_string(merger, source, *notice));
    }
}

static bool has_identity(const struct profile_object *object)
{
    return object->build_id || object->fingerprint;
}

static u32 add_object(struct merger *merger, const struct source *source,
                      struct profile_object object)
{
    struct object_key key = {.kind = object.kind};
    struct profile_object *held;
    bool added;
    u32 index;

    key.build_id = take_string(merger, source, object.build_id);
    if (!key.build_id)
        key.fingerprint = take_string(merger, source, object.fingerprint);
    if (!has_identity(&object)) {
        key.path = take_string(merger, source, object.path);
        if (object.kind == OBJECT_KERNEL || object.kind == OBJECT_MODULE ||
            object.kind == OBJECT_VDSO)
            key.detail = take_string(merger, source, source->profile->kernel_release);
    }
    if (object.kind == OBJECT_UNKNOWN)
        key.detail = take_string(merger, source, object.reason);
    index = keyset__add(merger->objects, &key, &added);
    if (added)
        vec_push(&merger->sum->objects,
                 (struct profile_object){
                     .path = take_string(merger, source, object.path),
                     .build_id = key.build_id,
                     .fingerprint = take_string(merger, source, object.fingerprint),
                     .kind = object.kind,
                 });
    held = &merger->sum->objects.items[index];
    held->flags |= object.flags;
    if (!held->reason)
        held->reason = take_string(merger, source, object.reason);
    return index;
}

static u32 add_symbol(struct merger *merger, const struct source *source,
                      struct profile_symbol symbol)
{
    struct symbol_key key = {symbol.address, source->objects[symbol.object], 0};
    const struct profile_object *object = &merger->sum->objects.items[key.object];
    string_id name = take_string(merger, source, symbol.name);
    bool added;
    u32 index;

    if (object->kind == OBJECT_GENERATED || !has_identity(object))
        key.name = name;
    index = keyset__add(merger->symbols, &key, &added);
    if (added)
        vec_push(&merger->sum->symbols,
                 (struct profile_symbol){key.object, name, symbol.address, symbol.size});
    return index;
}

static void copy_frames(struct merger *merger, const struct source *source,
                        const struct profile_location *from, struct profile_location *into)
{
    into->first_frame = merger->sum->frames.count;
    into->frame_count = from->frame_count;
    for (u32 i = 0; i < from->frame_count; i++) {
        struct profile_frame frame = source->profile->frames.items[from->first_frame + i];

        frame.function = take_string(merger, source, frame.function);
        frame.file = take_string(merger, source, frame.file);
        vec_push(&merger->sum->frames, frame);
    }
}

static u32 add_location(struct merger *merger, const struct source *source,
                        struct profile_location location)
{
    struct profile *sum = merger->sum;
    u32 symbol = location.symbol == NONE ? NONE : source->symbols[location.symbol];
    u32 index = builder__location(merger->builder, source->objects[location.object],
                                  location.address, symbol);
    struct profile_location *held = &sum->locations.items[index];
    const struct profile_object *object = &sum->objects.items[held->object];

    if (held->symbol == NONE)
        held->symbol = symbol;
    else if (symbol != NONE && symbol != held->symbol && !has_identity(object))
        merger->mismatched = held->object;
    if (!held->frame_count)
        copy_frames(merger, source, &location, held);
    vec_resize(&merger->lines_sought, sum->locations.count);
    if (source->profile->objects.items[location.object].flags & OBJECT_HAS_LINES)
        merger->lines_sought.items[index] = true;
    return index;
}

static u32 node_of(const struct source *source, u32 node)
{
    return node == NONE ? NONE : source->nodes[node];
}

static u32 add_node(struct merger *merger, const struct source *source, struct profile_node node)
{
    return builder__node(merger->builder, node_of(source, node.parent),
                         source->locations[node.location]);
}

static u32 add_process(struct merger *merger, const struct source *source,
                       struct profile_process process)
{
    process.comm = take_string(merger, source, process.comm);
    process.cgroup = take_string(merger, source, process.cgroup);
    return builder__process(merger->builder, &process);
}

/* Adds each row of a table and notes where it went. */
#define ADD_TABLE(table, add_row)                                                                  \
    source->table = xcalloc(source->profile->table.count, sizeof(u32));                            \
    for (size_t i = 0; i < source->profile->table.count; i++)                                      \
    source->table[i] = add_row(merger, source, source->profile->table.items[i])

static void add_tables(struct merger *merger, struct source *source)
{
    ADD_TABLE(objects, add_object);
    ADD_TABLE(symbols, add_symbol);
    ADD_TABLE(locations, add_location);
    ADD_TABLE(nodes, add_node);
    ADD_TABLE(processes, add_process);
}

static void add_figures(struct merger *merger, const struct source *source)
{
    const struct profile *from = source->profile;

    for (size_t i = 0; i < from->events.count; i++)
        if (!(from->events.items[i].flags & (EVENT_UNSUPPORTED | EVENT_NEVER_RAN)))
            merger->measured_in[source->events[i]]++;
    vec_for_each (cell, &from->cells)
        builder__add_cell(merger->builder,
                          &(struct profile_cell){
                              source->processes[cell->process], source->locations[cell->location],
                              node_of(source, cell->callers), source->events[cell->event],
                              cell->samples, cell->total, cell->peak});
    vec_for_each (call, &from->calls)
        builder__add_call(merger->builder,
                          &(struct profile_call){source->processes[call->process],
                                                 source->nodes[call->node], call->stats});
}

static int add_source(struct merger *merger, struct source *source, struct error *error)
{
    source->events = merge_events__add(merger->sum, source->profile);
    if (merger->sum->events.count > PROFILE_MAX_EVENTS)
        return error__set(error, E2BIG, "with it there are more than %d different events",
                          PROFILE_MAX_EVENTS);
    if (!profile_totals__add(&merger->totals, source->profile, source->events))
        return error__set(error, EOVERFLOW, "with it the totals are too large to count");
    add_header(merger, source);
    add_notices(merger, source);
    add_tables(merger, source);
    add_figures(merger, source);
    merger->added++;
    return 0;
}

int merger__add(struct merger *merger, const struct profile *profile, struct error *error)
{
    bool has_calls = profile->stacks == STACKS_CALLS;
    struct source source = {.profile = profile};
    int result;

    if (merger->added && has_calls != (merger->sum->stacks == STACKS_CALLS))
        return error__set(error, EINVAL, "it holds %s, and the profiles before it hold %s",
                          has_calls ? "traced calls" : "samples",
                          has_calls ? "samples" : "traced calls");
    source.strings = xcalloc(keyset__count(profile->strings), sizeof(*source.strings));
    result = add_source(merger, &source, error);
    free(source.strings);
    free(source.events);
    free(source.objects);
    free(source.symbols);
    free(source.locations);
    free(source.nodes);
    free(source.processes);
    return result;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct profile_symbol *a = *(void *const *)left, *b = *(void *const *)right;

    return a->object != b->object ? COMPARE(a->object, b->object) : COMPARE(a->address, b->address);
}

/* The one of `count` sorted symbols that holds a location, or NULL. */
static const struct profile_symbol *find_holder(const struct profile_symbol *const *sorted,
                                                size_t count,
                                                const struct profile_location *location)
{
    const struct profile_symbol key = {.object = location->object, .address = location->address};
    const struct profile_symbol *wanted = &key, *found = NULL;

    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_symbols(&sorted[middle], &wanted) > 0) {
            high = middle;
        } else {
            found = sorted[middle];
            low = middle + 1;
        }
    }
    return found && found->object == key.object && key.address - found->address < found->size
               ? found
               : NULL;
}

/* An address that only unnamed copies sampled may lie in a function that a named copy knows. */
static void fill_in_symbols(struct profile *sum)
{
    VEC(const struct profile_symbol *) sorted = {0};

    vec_for_each (symbol, &sum->symbols) {
        const struct profile_object *object = &sum->objects.items[symbol->object];

        if (object->kind != OBJECT_GENERATED && has_identity(object))
            vec_push(&sorted, symbol);
    }
    vec_sort(&sorted, compare_symbols);
    vec_for_each (location, &sum->locations) {
        const struct profile_symbol *holder =
            location->symbol == NONE ? find_holder(sorted.items, sorted.count, location) : NULL;

        if (holder)
            location->symbol = holder - sum->symbols.items;
    }
    vec_free(&sorted);
}

/* Makes each object's flags and reason true of all its locations together. */
static void settle_objects(const struct merger *merger)
{
    struct profile *sum = merger->sum;
    bool *has_unnamed = xcalloc(sum->objects.count, sizeof(*has_unnamed));

    for (size_t i = 0; i < merger->lines_sought.count; i++) {
        const struct profile_location *location = &sum->locations.items[i];

        if (!merger->lines_sought.items[i])
            sum->objects.items[location->object].flags &= ~OBJECT_HAS_LINES;
        has_unnamed[location->object] |= location->symbol == NONE;
    }
    for (size_t i = 0; i < sum->objects.count; i++)
        if (!has_unnamed[i])
            sum->objects.items[i].reason = 0;
    free(has_unnamed);
}

static void tell_differences(const struct merger *merger)
{
    struct profile *sum = merger->sum;

    for (u32 i = 0; i < sum->events.count; i++) {
        const char *name = profile__string(sum, sum->events.items[i].name);

        if (merger->measured_in[i] && merger->measured_in[i] < merger->added)
            profile__notice(sum, "only some of the merged profiles measured %s", name);
        if (merger->measured_in[i] > 1 && !sum->host && event__is_raw(sum, i))
            profile__notice(sum,
                            "%s is added up over several hosts by its raw code, which is right "
                            "only if they have the same CPU model",
                            name);
    }
    if (merger->with_stacks && merger->with_stacks < merger->added)
        profile__notice(sum, "only some of the merged profiles have call stacks");
    if (merger->mismatched != NONE)
        profile__notice(sum,
                        "%s has no build ID and differs between the merged profiles, so some "
                        "samples have the wrong name",
                        profile__string(sum, sum->objects.items[merger->mismatched].path));
    if (merger->notices_left_out)
        profile__notice(sum,
                        "the merged profiles have %" PRIu64 " more warnings; report on fewer of "
                        "them to see those",
                        merger->notices_left_out);
}

struct profile *merger__finish(struct merger *merger)
{
    struct profile *sum = merger->sum;

    merge_events__rename(sum);
    fill_in_symbols(sum);
    settle_objects(merger);
    tell_differences(merger);
    merger->sum = NULL;
    return sum;
}
