#include "analysis/grouping.h"

#include <strings.h>

#include "util/indexes.h"
#include "util/text.h"

#define PROCESS_KEYS (KEY_COMM | KEY_PID | KEY_CGROUP)

static const struct {
    const char *word;
    enum row_key key;
} spellings[] = {
    {"symbol", KEY_SYMBOL}, {"sym", KEY_SYMBOL},   {"function", KEY_SYMBOL},
    {"line", KEY_LINE},     {"srcline", KEY_LINE}, {"ip", KEY_IP},
    {"address", KEY_IP},    {"addr", KEY_IP},      {"symoff", KEY_IP},
    {"object", KEY_OBJECT}, {"dso", KEY_OBJECT},   {"comm", KEY_COMM},
    {"command", KEY_COMM},  {"pid", KEY_PID},      {"tgid", KEY_PID},
    {"cgroup", KEY_CGROUP},
};

/* `detail` is a file and line, or the address of generated code. */
struct place_key {
    u64 detail;
    u64 function;
};

struct grouping {
    const struct profile *profile;
    const struct functions *functions;
    u32 keys;
    bool inlined;
    row_vec *rows;
    u32 *owners;           /* by process */
    struct keyset *places; /* those that have no number in the profile */
    u32_vec row_of_place;  /* without process keys */
    struct keyset *pairs;  /* of place and owner, with them */
};

bool row_keys__add(u32 *keys, const char *word)
{
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        if (strcasecmp(word, spellings[i].word) == 0) {
            *keys |= spellings[i].key;
            return true;
        }
    }
    return false;
}

static int unknown_key(const char *word, struct error *error)
{
    struct nearest nearest = {.typed = word};
    int result = error__usage(error, "unknown sort key '%.200s'; ", word);

    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        nearest__consider(&nearest, spellings[i].word);
    if (nearest.best)
        error__append(error, "did you mean '%s'? ", nearest.best);
    error__append(error, "%s keys are symbol, line, ip, object, comm, pid and cgroup",
                  nearest.best ? "The" : "the");
    return result;
}

int row_keys__parse(const string_vec *words, u32 *keys, struct error *error)
{
    *keys = words->count ? 0 : KEY_SYMBOL;
    vec_for_each (word, words)
        if (!row_keys__add(keys, *word))
            return unknown_key(*word, error);
    return 0;
}

u32 row_keys__complete(u32 keys)
{
    keys |= keys & KEY_IP ? KEY_LINE : 0;
    keys |= keys & KEY_LINE ? KEY_SYMBOL : 0;
    return keys | (keys & KEY_SYMBOL ? KEY_OBJECT : 0);
}

const struct profile_frame *row__frame(const struct profile *profile, const struct row *row)
{
    const struct profile_location *location = &profile->locations.items[row->location];

    return location->frame_count ? &profile->frames.items[location->first_frame + row->level]
                                 : NULL;
}

static u32 *number_owners(const struct profile *profile, u32 keys)
{
    struct keyset *seen = keyset__new(sizeof(struct profile_process));
    u32 *owners = indexes__new(profile->processes.count);

    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        struct profile_process key = {.pid = keys & KEY_PID ? process->pid : 0,
                                      .comm = keys & KEY_COMM ? process->comm : 0,
                                      .cgroup = keys & KEY_CGROUP ? process->cgroup : 0};

        owners[i] = keyset__add(seen, &key, NULL);
    }
    keyset__free(seen);
    return owners;
}

struct grouping *grouping__new(struct functions *functions, u32 keys, bool inlined, row_vec *rows)
{
    struct grouping *grouping = xcalloc(1, sizeof(*grouping));

    if (inlined)
        functions__add_inlined(functions);
    grouping->profile = functions->profile;
    grouping->functions = functions;
    grouping->keys = row_keys__complete(keys);
    grouping->inlined = inlined;
    grouping->rows = rows;
    grouping->owners = number_owners(functions->profile, keys);
    grouping->places = keyset__new(sizeof(struct place_key));
    grouping->pairs = keyset__new(2 * sizeof(u32));
    return grouping;
}

void grouping__free(struct grouping *grouping)
{
    if (!grouping)
        return;
    free(grouping->owners);
    keyset__free(grouping->places);
    keyset__free(grouping->pairs);
    vec_free(&grouping->row_of_place);
    free(grouping);
}

u32 grouping__owner(const struct grouping *grouping, u32 process)
{
    return grouping->owners[process];
}

/* A number for what the keys make of a row's code. Only lines and generated code need hashing. */
static u32 place_of(struct grouping *grouping, const struct row *row)
{
    const struct profile *profile = grouping->profile;
    const struct profile_location *location = &profile->locations.items[row->location];
    struct place_key key = {location->address, row->function};

    if (grouping->keys & KEY_IP) {
        if (profile->objects.items[location->object].kind != OBJECT_GENERATED)
            return row->location;
        return profile->locations.count + keyset__add(grouping->places, &key, NULL);
    }
    if (grouping->keys & KEY_LINE) {
        const struct profile_frame *frame = row__frame(profile, row);
        const u32 *same_file = grouping->inlined ? grouping->functions->same_file : NULL;

        key.detail =
            frame ? (u64)(same_file ? same_file[frame->file] : frame->file) << 32 | frame->line
                  : UINT64_MAX;
        return keyset__add(grouping->places, &key, NULL);
    }
    if (grouping->keys & KEY_SYMBOL)
        return row->function;
    return grouping->keys & KEY_OBJECT ? grouping->functions->same_object[location->object] : 0;
}

u32 grouping__row(struct grouping *grouping, u32 process, u32 location, u32 level)
{
    struct row row = {location, process, NONE, level, grouping->rows->count};
    u32 place;

    if (grouping->keys & KEY_SYMBOL)
        row.function = grouping->inlined ? functions__at(grouping->functions, location, level)
                                         : functions__holding(grouping->functions, location);
    place = place_of(grouping, &row);
    if (grouping->keys & PROCESS_KEYS) {
        row.number = keyset__add(grouping->pairs, (u32[]){place, grouping->owners[process]}, NULL);
    } else {
        u32 *number = indexes__at(&grouping->row_of_place, place);

        row.number = *number = *number == NONE ? row.number : *number;
    }
    if (row.number == grouping->rows->count)
        vec_push(grouping->rows, row);
    return row.number;
}
