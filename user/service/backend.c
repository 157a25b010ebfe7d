#include "service/backend.h"

#include <json.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/base64.h"

const struct backend *backend__get(enum backend_kind kind)
{
    static const struct backend backends[] = {
        /* Its limit is 4 MiB, but its rate limiter never admits more than 2 MB at once. */
        [BACKEND_PYROSCOPE] = {"/push.v1.PusherService/Push", "process_cpu", {16000, 1 << 20}},
        [BACKEND_PARCA] = {"/api/profiles/writeraw", "profagg", {1000000, 32 << 20}},
    };

    return &backends[kind];
}

static json_object *object_of(const char *key, json_object *value)
{
    json_object *object = json_object_new_object();

    if (!object || !value || json_object_object_add(object, key, value) != 0)
        out_of_memory();
    return object;
}

static json_object *array_of(json_object *item)
{
    json_object *array = json_object_new_array();

    if (!array || json_object_array_add(array, item) != 0)
        out_of_memory();
    return array;
}

static json_object *label_array(const label_set *labels)
{
    json_object *array = json_object_new_array();

    if (!array)
        out_of_memory();
    vec_for_each (label, labels) {
        json_object *item = object_of("name", json_object_new_string(label->name));

        json_object_object_add(item, "value", json_object_new_string(label->value));
        json_object_array_add(array, item);
    }
    return array;
}

/* A UUID made from the content, so that a repeated request has the same one. */
static json_object *content_id(const void *pprof, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(pprof, size);
    u64 high = hash.high64, low = hash.low64;
    char *text = xasprintf("%08x-%04x-4%03x-8%03x-%012" PRIx64, (u32)(high >> 32),
                           (u16)(high >> 16), (u32)high & 0xfff, (u32)low & 0xfff, low >> 16);
    json_object *id = json_object_new_string(text);

    free(text);
    return id;
}

char *backend__request(enum backend_kind kind, const label_set *labels, const void *pprof,
                       size_t size)
{
    char *encoded = base64__encode(pprof, size), *text;
    json_object *sample = object_of("rawProfile", json_object_new_string(encoded));
    json_object *series = object_of("samples", array_of(sample));
    json_object *request = object_of("series", array_of(series));
    const char *json;

    if (kind == BACKEND_PYROSCOPE) {
        json_object_object_add(sample, "ID", content_id(pprof, size));
        json_object_object_add(series, "labels", label_array(labels));
    } else {
        json_object_object_add(request, "normalized", json_object_new_boolean(true));
        json_object_object_add(series, "labels", object_of("labels", label_array(labels)));
    }
    json = json_object_to_json_string_ext(request, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!json)
        out_of_memory();
    text = xstrdup(json);
    json_object_put(request);
    free(encoded);
    return text;
}
