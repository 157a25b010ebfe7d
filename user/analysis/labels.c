#include "analysis/labels.h"

#include "util/indexes.h"
#include "util/text.h"

#define SHOWN_ID_DIGITS 8

struct labels {
    const struct profile *profile;
    const struct functions *functions;
    struct names *names;
    const char **of_function; /* NULL until asked for */
    string_vec made;          /* those of them that are not plain names */
    string_vec of_object;
    bool *shares_path;
};

/* Finds which of some items have the same text in the same scope. */
struct census {
    struct keyset *texts, *pairs;
    u32_vec first; /* item, for each pair */
    bool *repeated;
};

static struct census census__new(size_t items)
{
    return (struct census){.texts = keyset__new(0),
                           .pairs = keyset__new(2 * sizeof(u32)),
                           .repeated = xcalloc(items, sizeof(bool))};
}

static void census__add(struct census *census, u32 item, u32 scope, const char *text)
{
    u32 pair[] = {scope, keyset__add(census->texts, text, NULL)};
    u32 *first = indexes__at(&census->first, keyset__add(census->pairs, pair, NULL));

    if (*first == NONE)
        *first = item;
    else
        census->repeated[*first] = census->repeated[item] = true;
}

/* Ends the census. The caller frees the result, which is indexed by item. */
static bool *census__finish(struct census *census)
{
    keyset__free(census->texts);
    keyset__free(census->pairs);
    vec_free(&census->first);
    return census->repeated;
}

static char *object_label(const struct profile *profile, const struct profile_object *object,
                          bool shares_name, bool shares_path)
{
    const char *path = object->path ? profile__string(profile, object->path) : UNKNOWN_NAME;
    string_id id = object->build_id ? object->build_id : object->fingerprint;

    if (shares_path && id)
        return xasprintf("%s (%.*s)", path, SHOWN_ID_DIGITS, profile__string(profile, id));
    return xstrdup(shares_name || !*text__base_name(path) ? path : text__base_name(path));
}

static void label_objects(struct labels *labels)
{
    const struct profile *profile = labels->profile;
    const u32 *same = labels->functions->same_object;
    struct census names = census__new(profile->objects.count);
    struct census paths = census__new(profile->objects.count);
    bool *shares_name;

    for (u32 i = 0; i < profile->objects.count; i++) {
        const char *path = profile__string(profile, profile->objects.items[i].path);

        if (same[i] == i) {
            census__add(&names, i, 0, text__base_name(path));
            census__add(&paths, i, 0, path);
        }
    }
    shares_name = census__finish(&names);
    labels->shares_path = census__finish(&paths);
    for (u32 i = 0; i < profile->objects.count; i++)
        vec_push(&labels->of_object,
                 object_label(profile, &profile->objects.items[same[i]], shares_name[same[i]],
                              labels->shares_path[same[i]]));
    free(shares_name);
}

static const struct profile_location *location_of(const struct labels *labels, u32 function)
{
    return &labels->profile->locations.items[labels->functions->list.items[function].location];
}

static bool is_unknown(const struct labels *labels, u32 function)
{
    return !labels->functions->list.items[function].inlined &&
           location_of(labels, function)->symbol == NONE;
}

/* A symbol is compared with other symbols, and with inlined functions unless it is a copy of one.
 */
static bool *find_repeated_functions(struct labels *labels)
{
    const struct functions *functions = labels->functions;
    struct census census = census__new(functions->list.count);
    bool any_inlined = functions->list.count && vec_last(&functions->list)->inlined;

    for (u32 i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];
        u32 object = functions->same_object[location_of(labels, i)->object];

        if (is_unknown(labels, i))
            continue;
        if (!function->inlined)
            census__add(&census, i, 2 * object, labels__function(labels, i));
        if (any_inlined && functions__at(functions, function->location, function->level) == i)
            census__add(&census, i, 2 * object + 1, labels__function(labels, i));
    }
    return census__finish(&census);
}

static char *label_by_source(const struct labels *labels, u32 index, const char *name, bool in_full)
{
    const struct profile *profile = labels->profile;
    const struct profile_location *location = location_of(labels, index);
    const struct profile_frame *frame =
        &profile->frames.items[location->first_frame + labels->functions->list.items[index].level];
    const char *file = profile__string(profile, frame->file);

    file = in_full ? file : text__base_name(file);
    if (!frame->decl_line)
        return xasprintf("%s (%s)", name, file);
    return xasprintf("%s (%s:%u)", name, file, frame->decl_line);
}

/* The first attempt uses the source file. The second, for names that are still the same, more. */
static char *qualify(struct labels *labels, u32 index, bool second_attempt)
{
    const char *name = functions__name(labels->functions, index, labels->names);
    const struct profile_location *location = location_of(labels, index);

    if (labels->functions->list.items[index].inlined || (location->frame_count && !second_attempt))
        return label_by_source(labels, index, name, second_attempt);
    return xasprintf("%s (0x%" PRIx64 ")", name,
                     labels->profile->symbols.items[location->symbol].address);
}

static const char *keep(struct labels *labels, char *label)
{
    vec_push(&labels->made, label);
    return label;
}

static void label_functions(struct labels *labels)
{
    size_t count = labels->functions->list.count;

    labels->of_function = xcalloc(count, sizeof(*labels->of_function));
    for (int attempt = 0; attempt == 0 || (attempt == 1 && labels->made.count); attempt++) {
        bool *repeated = find_repeated_functions(labels);

        for (u32 i = 0; i < count; i++)
            if (repeated[i])
                labels->of_function[i] = keep(labels, qualify(labels, i, attempt));
        free(repeated);
    }
}

struct labels *labels__new(const struct functions *functions, struct names *names)
{
    struct labels *labels = xcalloc(1, sizeof(*labels));

    labels->profile = functions->profile;
    labels->functions = functions;
    labels->names = names;
    label_objects(labels);
    label_functions(labels);
    return labels;
}

void labels__free(struct labels *labels)
{
    if (!labels)
        return;
    free(labels->of_function);
    string_vec__free(&labels->made);
    string_vec__free(&labels->of_object);
    free(labels->shares_path);
    free(labels);
}

static const char *plain_label(struct labels *labels, u32 function)
{
    const struct profile_location *location = location_of(labels, function);

    if (!is_unknown(labels, function))
        return functions__name(labels->functions, function, labels->names);
    return keep(labels, xasprintf(UNKNOWN_NAME " %s+0x%" PRIx64,
                                  labels__object(labels, location->object), location->address));
}

const char *labels__function(struct labels *labels, u32 function)
{
    if (!labels->of_function[function])
        labels->of_function[function] = plain_label(labels, function);
    return labels->of_function[function];
}

const char *labels__object(const struct labels *labels, u32 object)
{
    return labels->of_object.items[object];
}

bool labels__shares_path(const struct labels *labels, u32 object)
{
    return labels->shares_path[labels->functions->same_object[object]];
}

bool labels__need_objects(struct labels *labels)
{
    const struct functions *functions = labels->functions;
    struct keyset *seen = keyset__new(0);
    u32_vec objects = {0};
    bool shared = false;

    for (u32 i = 0; !shared && i < functions->list.count; i++) {
        u32 object = functions->same_object[location_of(labels, i)->object], *first;

        if (is_unknown(labels, i))
            continue;
        first = indexes__at(&objects, keyset__add(seen, labels__function(labels, i), NULL));
        shared = *first != NONE && *first != object;
        *first = object;
    }
    vec_free(&objects);
    keyset__free(seen);
    return shared;
}

const char *object__reason(const struct profile *profile, u32 object)
{
    string_id reason = profile->objects.items[object].reason;

    return reason ? profile__string(profile, reason) : "no symbol covers the address";
}
