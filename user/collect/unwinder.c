#include "collect/unwinder.h"

#include <bpf/bpf.h>
#include <string.h>

#include "collect/arena.h"
#include "symbols/unwind.h"
#include "util/format.h"

#define TRUNCATED "stacks through %s are cut short: "

struct unwinder {
    const struct sampler_maps *maps;
    struct files *files;
    /* Apart, so that large tables cannot leave new processes without a list. */
    struct arena tables, lists;
    u64 version;
    bool pressure;
};

struct unwinder *unwinder__new(const struct sampler_maps *maps, struct files *files)
{
    struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
    u32 list_words = maps->unwind_word_count / 8;
    union unwind_rule give_up = {.kind = UNWIND_GIVE_UP};

    unwinder->maps = maps;
    unwinder->files = files;
    memcpy(maps->unwind_words + UNWIND_RULE_GIVE_UP, &give_up, sizeof(give_up));
    arena__init(&unwinder->lists,
                (struct extent){UNWIND_RESERVED_WORDS, list_words - UNWIND_RESERVED_WORDS});
    arena__init(&unwinder->tables,
                (struct extent){list_words, maps->unwind_word_count - list_words});
    return unwinder;
}

void unwinder__free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    arena__clear(&unwinder->tables);
    arena__clear(&unwinder->lists);
    free(unwinder);
}

static bool store_table(struct unwinder *unwinder, const struct unwind_table *table,
                        struct file_unwinding *place)
{
    u32 rule_words = table->rules.count * 2, words = rule_words + table->rows.count;
    u32 first = arena__take(&unwinder->tables, words);
    __u64 *out;

    if (first == NONE)
        return false;
    out = unwinder->maps->unwind_words + first;
    vec_for_each (row, &table->rows)
        *out++ = (union unwind_row){{row->address, first + table->rows.count + row->rule * 2}}.word;
    memcpy(out, table->rules.items, rule_words * sizeof(*out));
    *place = (struct file_unwinding){UNWIND_LOADED, first, words, table->rows.count, table->base};
    return true;
}

static void load_table(struct unwinder *unwinder, const struct mapping *mapping, u32 pid,
                       struct profile *profile)
{
    struct mapped_file *file = mapping->file;
    struct unwind_table table;
    struct error error;

    files__reopen(unwinder->files, file, pid, mapping->start, mapping->end);
    if (!located__is_intact(&file->located))
        return;
    file->unwinding.state = UNWIND_FAILED;
    if (unwind_table__read(file->located.fd, &table, &error)) {
        profile__notice(profile, TRUNCATED "%s", file->path, error.message);
    } else if (!table.rows.count) {
        file->unwinding.state = UNWIND_NO_TABLE;
    } else if (!store_table(unwinder, &table, &file->unwinding)) {
        profile__notice(profile,
                        TRUNCATED "its unwind table of %s does not fit; raise "
                                  "--unwind-memory",
                        file->path, format__size(table.rows.count * sizeof(u64)).text);
        unwinder->pressure = true;
    }
    unwind_table__clear(&table);
}

/* Describes a file's mapping, unless walks through it should go by frame pointer. */
static bool describe(const struct mapping *mapping, struct unwind_mapping *entry)
{
    const struct mapped_file *file = mapping->file;
    u64 last_offset = mapping->offset + (mapping->end - mapping->start);

    *entry = (struct unwind_mapping){.start = mapping->start, .end = mapping->end};
    if (file->unwinding.state != UNWIND_LOADED)
        return file->unwinding.state != UNWIND_NO_TABLE;
    vec_for_each (segment, &file->located.layout.segments) {
        if (segment->executable && segment->offset < last_offset &&
            mapping->offset < segment->offset + segment->size) {
            u64 bias = mapping->start - mapping->offset + segment->offset - segment->address;

            entry->base = bias + file->unwinding.base;
            entry->rows = (union unwind_rows){{file->unwinding.first, file->unwinding.rows}};
            break;
        }
    }
    return true;
}

static void release_list(struct unwinder *unwinder, struct space *space)
{
    arena__release(&unwinder->lists,
                   (struct extent){space->unwinding.first, space->unwinding.words});
    space->unwinding.words = 0;
}

static bool store_list(struct unwinder *unwinder, struct space *space,
                       const struct unwind_mapping *entries, u32 count)
{
    u32 words = count * UNWIND_MAPPING_WORDS;
    struct unwind_process process = {count ? arena__take(&unwinder->lists, words) : 0, count, 0};

    if (process.first == NONE)
        return false;
    do
        process.version = ++unwinder->version;
    while (!process.version);
    if (count)
        memcpy(unwinder->maps->unwind_words + process.first, entries, count * sizeof(*entries));
    if (bpf_map_update_elem(unwinder->maps->unwind_processes, &space->pid, &process, BPF_ANY)) {
        arena__release(&unwinder->lists, (struct extent){process.first, words});
        return false;
    }
    release_list(unwinder, space);
    space->unwinding.first = process.first;
    space->unwinding.words = words;
    return true;
}

void unwinder__publish(struct unwinder *unwinder, struct space *space, struct profile *profile)
{
    VEC(struct unwind_mapping) entries = {0};

    vec_for_each (mapping, &space->mappings) {
        struct unwind_mapping entry;

        if (!mapping->file)
            continue;
        if (mapping->file->unwinding.state == UNWIND_UNREAD && !mapping->file->reason)
            load_table(unwinder, mapping, space->pid, profile);
        if (describe(mapping, &entry))
            vec_push(&entries, entry);
    }
    if (entries.count <= 1U << UNWIND_MAPPING_STEPS &&
        store_list(unwinder, space, entries.items, entries.count)) {
        if (!space->unwinding.first_version)
            space->unwinding.first_version = unwinder->version;
        vec_for_each (mapping, &space->mappings)
            mapping->unwind_version = min_u64(mapping->unwind_version, unwinder->version);
    } else {
        profile__notice(profile, "some processes' stacks are cut short: there are too many "
                                 "processes or mappings to unwind; raise --unwind-memory");
    }
    vec_free(&entries);
}

void unwinder__forget_space(struct unwinder *unwinder, struct space *space)
{
    struct unwind_process process;
    int map = unwinder->maps->unwind_processes;

    /* A later owner of the pid may have put its own list in the map. */
    if (space->unwinding.first_version && bpf_map_lookup_elem(map, &space->pid, &process) == 0 &&
        process.first == space->unwinding.first)
        bpf_map_delete_elem(map, &space->pid);
    release_list(unwinder, space);
}

void unwinder__forget_file(struct unwinder *unwinder, struct mapped_file *file)
{
    arena__release(&unwinder->tables,
                   (struct extent){file->unwinding.first, file->unwinding.words});
    file->unwinding = (struct file_unwinding){0};
}

void unwinder__mark(struct unwinder *unwinder)
{
    arena__mark(&unwinder->tables);
    arena__mark(&unwinder->lists);
}

void unwinder__sweep(struct unwinder *unwinder)
{
    arena__sweep(&unwinder->tables);
    arena__sweep(&unwinder->lists);
}

bool unwinder__take_pressure(struct unwinder *unwinder)
{
    bool pressure = unwinder->pressure;

    unwinder->pressure = false;
    return pressure;
}

const u64 *unwinder__version(const struct unwinder *unwinder)
{
    return &unwinder->version;
}
