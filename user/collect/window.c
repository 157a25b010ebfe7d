#include "collect/window.h"

#include <stdio.h>
#include <string.h>

#include "collect/stack_ends.h"
#include "profile/builder.h"
#include "util/clock.h"

#define NO_MAPPING "no executable mapping was known at this address"
#define OTHER_NAMESPACE "the process is outside profagg's PID namespace"

struct window {
    struct window_sources sources;
    struct profile *profile;
    struct builder *builder;
    u32 kernel;    /* objects, or NONE until they are needed */
    u32 truncated; /* a node, likewise */
    bool kernel_hidden;
    VEC(struct mapped_file *) files;
    VEC(struct generated_code *) generated;
    u32_vec processes; /* for each context of the table being added, or NONE */
};

/* When and where a cell's addresses are to be looked up. */
struct moment {
    struct space *space;
    u32 pid;
    u64 time;
};

struct window *window__new(const struct window_sources *sources)
{
    struct window *window = xcalloc(1, sizeof(*window));

    window->sources = *sources;
    window->profile = profile__new();
    window->builder = builder__new(window->profile);
    window->kernel = window->truncated = NONE;
    window->kernel_hidden = kernel_names__hidden(sources->kernel);
    return window;
}

void window__free(struct window *window)
{
    if (!window)
        return;
    vec_for_each (file, &window->files)
        (*file)->object = NONE;
    vec_for_each (code, &window->generated) {
        (*code)->object = NONE;
        generated_code__release(*code);
    }
    vec_free(&window->files);
    vec_free(&window->generated);
    vec_free(&window->processes);
    builder__free(window->builder);
    profile__free(window->profile);
    free(window);
}

struct profile *window__profile(struct window *window)
{
    return window->profile;
}

static string_id intern(struct window *window, const char *text)
{
    return profile__intern(window->profile, text);
}

static u32 unknown_location(struct window *window, const char *path, const char *build_id,
                            const char *reason, u64 address)
{
    struct profile_object object = {.path = intern(window, path),
                                    .build_id = intern(window, build_id),
                                    .reason = intern(window, reason),
                                    .kind = OBJECT_UNKNOWN};

    return builder__location(window->builder, builder__object(window->builder, &object), address,
                             NONE);
}

static u32 kernel_location(struct window *window, u64 address)
{
    if (window->kernel == NONE)
        window->kernel = builder__object(
            window->builder,
            &(struct profile_object){.path = intern(window, "[kernel]"), .kind = OBJECT_KERNEL});
    return builder__location(window->builder, window->kernel, window->kernel_hidden ? 0 : address,
                             NONE);
}

static u32 generated_location(struct window *window, struct space *space, u64 address)
{
    struct generated_code *code =
        space__generated(space, spaces__find(window->sources.spaces, space->parent, space->since));

    if (code->object == NONE) {
        char path[32], unique[33];

        /* Its addresses mean nothing in another process or window, so nothing may merge with it. */
        snprintf(path, sizeof(path), "/tmp/perf-%u.map", space->pid);
        snprintf(unique, sizeof(unique), "%016" PRIx64 "%016zx", clock__wall(),
                 window->generated.count);
        code->object = builder__object(
            window->builder, &(struct profile_object){.path = intern(window, path),
                                                      .fingerprint = intern(window, unique),
                                                      .kind = OBJECT_GENERATED});
        code->references++;
        vec_push(&window->generated, code);
    }
    return builder__location(window->builder, code->object, address, NONE);
}

static void add_file(struct window *window, const struct mapping *mapping, u32 pid)
{
    struct mapped_file *file = mapping->file;
    const struct layout *layout = &file->located.layout;
    struct profile_object object = {
        .path = intern(window, file->path),
        .build_id = intern(window, layout->build_id),
        .fingerprint = intern(window, layout->fingerprint),
        .kind = file->is_vdso ? OBJECT_VDSO : OBJECT_FILE,
        .flags = layout->executable ? OBJECT_EXECUTABLE : 0,
    };

    file->object = builder__object(window->builder, &object);
    vec_push(&window->files, file);
    files__reopen(window->sources.files, file, pid, mapping->start, mapping->end);
}

static u32 user_location(struct window *window, const struct moment *moment,
                         const struct mapping *mapping, u64 address)
{
    struct mapped_file *file = mapping ? mapping->file : NULL;
    u64 offset;

    if (!mapping)
        return unknown_location(window, "[unknown]", "", moment->pid ? NO_MAPPING : OTHER_NAMESPACE,
                                address);
    if (!file)
        return generated_location(window, moment->space, address);
    offset = address - mapping->start + mapping->offset;
    if (file->reason || !layout__address(&file->located.layout, offset, &address))
        return unknown_location(window, file->path, file->build_id,
                                file->reason ? file->reason : "the offset is in no segment",
                                offset);
    if (file->object == NONE)
        add_file(window, mapping, moment->pid);
    return builder__location(window->builder, file->object, address, NONE);
}

static bool in_kernel(u64 address)
{
    return (s64)address < 0;
}

static const struct mapping *find_mapping(const struct moment *moment, u64 address)
{
    return moment->space ? space__find(moment->space, address, moment->time) : NULL;
}

static u32 find_location(struct window *window, const struct moment *moment, u64 address)
{
    return in_kernel(address)
               ? kernel_location(window, address)
               : user_location(window, moment, find_mapping(moment, address), address);
}

/* Whether the step out of a frame used rules that were made for the code that was really there. */
static bool had_right_rules(const struct window *window, const struct space *space,
                            const struct mapping *mapping, u32 short_version)
{
    const u64 *latest = window->sources.unwind_version;
    u64 version;

    if (!latest)
        return true;
    version = *latest - (u32)((u32)*latest - short_version);
    return short_version && space->unwinding.first_version &&
           version >= space->unwinding.first_version && version >= mapping->unwind_version;
}

/* Turns frames into locations, leaf first, as far as they can be trusted. Returns how many. */
static u32 resolve_frames(struct window *window, const struct moment *moment, const __u64 *stack,
                          u32 *locations, bool *whole)
{
    union stack_header header = {.word = stack[0]};
    const __u64 *frames = stack + 1;
    const struct mapping *mapping = NULL;

    *whole = false;
    for (u32 i = 0; i < header.depth; i++) {
        bool kernel = in_kernel(frames[i]), first = !i || kernel != in_kernel(frames[i - 1]);
        u64 address = kernel ? frames[i] - !first
                             : (frames[i] & ~FRAME_EXACT) - !(first || (frames[i] & FRAME_EXACT));

        if (kernel) {
            locations[i] = kernel_location(window, address);
            continue;
        }
        mapping = find_mapping(moment, address);
        /* A return address that is in no code is a value that a walk mistook for one. */
        if (!mapping && !first)
            return i;
        locations[i] = user_location(window, moment, mapping, address);
        if (!mapping || !had_right_rules(window, moment->space, mapping, header.version))
            return i + 1;
    }
    *whole = header.end == STACK_OUTERMOST ||
             (header.end == STACK_ZERO && mapping && mapping->file &&
              stack_ends__starts_threads(mapping->file->path, header.depth));
    return header.depth;
}

static void resolve_stack(struct window *window, const struct moment *moment, const __u64 *stack,
                          struct profile_cell *cell)
{
    u32 locations[SAMPLE_MAX_DEPTH], depth;
    bool whole;

    locations[0] = NONE;
    depth = resolve_frames(window, moment, stack, locations, &whole);
    if (!whole && window->truncated == NONE)
        window->truncated = builder__truncated(window->builder);
    cell->callers = whole ? NONE : window->truncated;
    while (depth > 1)
        cell->callers = builder__node(window->builder, cell->callers, locations[--depth]);
    cell->location = locations[0];
}

static u32 find_process(struct window *window, const struct sample_context *context)
{
    char comm[sizeof(context->comm) + 1] = "";
    struct profile_process process = {.pid = context->pid};

    memcpy(comm, context->comm, sizeof(context->comm));
    process.comm = intern(window, comm);
    process.cgroup =
        intern(window, cgroups__path(window->sources.cgroups, context->cgroup, context->pid));
    return builder__process(window->builder, &process);
}

static void find_processes(struct window *window, const struct table_view *table)
{
    struct spaces *spaces = window->sources.spaces;

    cgroups__allow_search(window->sources.cgroups);
    window->processes.count = 0;
    for (u32 i = 0; i < table->usage.contexts; i++) {
        const struct sample_context *context = &table->contexts[i];

        vec_push(&window->processes, find_process(window, context));
        /* Only a process with memory of its own has a layout; this one's fork went unreported. */
        if (context->pid && context->layout && !spaces__find(spaces, context->pid, UINT64_MAX))
            spaces__read_proc(spaces, context->pid);
    }
}

void window__add_table(struct window *window, const struct table_view *table)
{
    find_processes(window, table);
    for (const struct sample_cell *in = table->cells; in < table->cells + table->usage.cells;
         in++) {
        u32 context = in->tag / SAMPLE_MAX_EVENTS, pid = table->contexts[context].pid;
        struct moment moment = {spaces__find(window->sources.spaces, pid, in->time), pid, in->time};
        struct profile_cell cell = {
            .process = window->processes.items[context],
            .callers = NONE,
            .event = in->tag % SAMPLE_MAX_EVENTS,
            .samples = in->samples,
            .total = in->total,
            .peak = in->peak,
        };

        if (table->words)
            resolve_stack(window, &moment, table->words + in->stack, &cell);
        else
            cell.location = find_location(window, &moment, in->key);
        builder__add_cell(window->builder, &cell);
    }
}

static void name_files(struct window *window)
{
    VEC(struct naming_source) sources = {0};

    vec_for_each (slot, &window->files) {
        const struct located *file = &(*slot)->located;

        /* A file that was overwritten is looked for elsewhere, by its identity. */
        vec_push(&sources,
                 (struct naming_source){(*slot)->object, located__is_intact(file) ? file->fd : -1,
                                        file->root, file->uid});
    }
    naming__name_recorded(window->profile, sources.items, sources.count, window->sources.naming);
    vec_free(&sources);
}

static void name_generated(struct window *window)
{
    struct profile *profile = window->profile;
    size_t objects = profile->objects.count;
    u32_vec *by_object = xcalloc(objects, sizeof(*by_object));

    for (u32 i = 0; window->generated.count && i < profile->locations.count; i++) {
        u32 object = profile->locations.items[i].object;

        if (profile->objects.items[object].kind == OBJECT_GENERATED)
            vec_push(&by_object[object], i);
    }
    vec_for_each (code, &window->generated) {
        jit_map__apply((*code)->map, profile, (*code)->object, &by_object[(*code)->object]);
        vec_free(&by_object[(*code)->object]);
    }
    free(by_object);
}

bool window__has_kernel_samples(const struct window *window)
{
    return window->kernel != NONE;
}

struct profile *window__finish(struct window *window)
{
    struct profile *profile = window->profile;

    builder__free(window->builder);
    window->builder = NULL;
    name_generated(window);
    name_files(window);
    if (window->kernel != NONE)
        kernel_names__apply(window->sources.kernel, profile, window->kernel,
                            window->sources.naming);
    if (window->truncated != NONE)
        stack_ends__unmark_whole(profile, window->truncated);
    window->profile = NULL;
    window__free(window);
    return profile;
}
