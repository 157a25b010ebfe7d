#include "service/label_set.h"

#include <ctype.h>
#include <string.h>

#include "util/parse.h"
#include "util/text.h"

#define NAME_LIMIT 128
#define CONTAINER_ID_LENGTH 64

void label_set__clear(label_set *labels)
{
    vec_for_each (label, labels) {
        free(label->name);
        free(label->value);
    }
    vec_free(labels);
}

const char *label_set__find(const label_set *labels, const char *name)
{
    vec_for_each (label, labels)
        if (strcmp(label->name, name) == 0)
            return label->value;
    return NULL;
}

void label_set__add(label_set *labels, const char *name, const char *value)
{
    char *valid;
    size_t length;

    if (!*value || label_set__find(labels, name))
        return;
    valid = text__valid_utf8(value);
    length = min_u64(strlen(valid), LABEL_VALUE_LIMIT);
    while ((valid[length] & 0xc0) == 0x80)
        length--;
    valid[length] = '\0';
    vec_push(labels, (struct label){xstrdup(name), valid});
}

static bool is_name(const char *name)
{
    for (const char *next = name; *next; next++)
        if (!isalnum((u8)*next) && *next != '_')
            return false;
    return *name && !isdigit((u8)*name) && strlen(name) <= NAME_LIMIT;
}

static int add_checked(label_set *labels, const char *name, const char *value, struct error *error)
{
    if (!is_name(name))
        return error__usage(error,
                            "bad label name '%.200s': the servers take letters, digits and _, as "
                            "in my_label2, with no digit first and %d in all",
                            name, NAME_LIMIT);
    if (text__starts_with(name, "__") || strcmp(name, PART_LABEL) == 0)
        return error__usage(error, "the label name '%s' is reserved; choose another", name);
    if (label_set__find(labels, name))
        return error__usage(error, "the label '%s' is given twice", name);
    if (!*value || strlen(value) > LABEL_VALUE_LIMIT)
        return error__usage(error, "the label '%s' needs a value of 1 to %d bytes: %s=VALUE", name,
                            LABEL_VALUE_LIMIT, name);
    label_set__add(labels, name, value);
    return 0;
}

int label_set__parse(label_set *labels, const string_vec *texts, struct error *error)
{
    int result = 0;

    if (texts->count > LABELS_MAX)
        return error__usage(error, "too many labels: give at most %d", LABELS_MAX);
    for (size_t i = 0; i < texts->count && !result; i++) {
        char *copy = xstrdup(texts->items[i]), *value = copy;
        char *name = parse__trim(strsep(&value, "="));

        result = add_checked(labels, name, value ? parse__trim(value) : "", error);
        free(copy);
    }
    return result;
}

/* Docker, containerd, CRI-O and Podman name a cgroup with the ID. The innermost one counts. */
static const char *find_container(const char *path)
{
    const char *id = NULL;

    while (*path) {
        size_t length = strspn(path, "0123456789abcdef");

        if (length == CONTAINER_ID_LENGTH)
            id = path;
        path += length ? length : 1;
    }
    return id;
}

void label_set__add_cgroup(label_set *labels, const char *path, const label_set *taken)
{
    const char *container = find_container(path);

    if (!label_set__find(taken, "cgroup"))
        label_set__add(labels, "cgroup", path);
    if (container && !label_set__find(taken, "container")) {
        char *id = xstrndup(container, CONTAINER_ID_LENGTH);

        label_set__add(labels, "container", id);
        free(id);
    }
}
