#include "output/flame.h"

#include <string.h>
#include <time.h>

#include "output/figures_json.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/text.h"

#define DATA_MARK "@DATA@"

/* scripts/make/flame.mk makes it from the files in flame_page/. */
static const char page[] = {
#include "flame_page.inc"
    0};

static const char *const kind_names[] = {
    [FLAME_GROUP] = "group",         [FLAME_NATIVE] = "native",   [FLAME_KERNEL] = "kernel",
    [FLAME_GENERATED] = "generated", [FLAME_UNNAMED] = "unnamed", [FLAME_TRUNCATED] = "truncated",
};

/* One member of each item of a vector, as an array. */
#define write_column(json, key, vec, member)                                                       \
    do {                                                                                           \
        json__begin_array(json, key);                                                              \
        vec_for_each (item, vec)                                                                   \
            json__u64(json, NULL, item->member);                                                   \
        json__end_array(json);                                                                     \
    } while (0)

static void write_text(struct json *json, const char *key, const char *text)
{
    char *printable = text__printable(text);

    json__string(json, key, printable);
    free(printable);
}

static void write_heading(struct json *json, const struct flame *flame)
{
    const struct profile *profile = flame->profile;
    time_t start = profile->start_time / SECOND;
    char when[64];
    struct tm parts;

    write_text(json, "title",
               profile->target ? profile__string(profile, profile->target) : "Flame graph");
    json__begin_array(json, "facts");
    if (profile->duration)
        write_text(json, NULL, format__duration(profile->duration).text);
    if (start && gmtime_r(&start, &parts) && strftime(when, sizeof(when), "%F %R UTC", &parts))
        write_text(json, NULL, when);
    json__end_array(json);
    json__begin_array(json, "warnings");
    vec_for_each (warning, &flame->warnings)
        write_text(json, NULL, *warning);
    json__end_array(json);
}

static void write_functions(struct json *json, const struct flame *flame)
{
    json__begin_object(json, "functions");
    write_column(json, "name", &flame->functions, name);
    write_column(json, "brief", &flame->functions, brief);
    write_column(json, "object", &flame->functions, object);
    json__begin_array(json, "kind");
    vec_for_each (function, &flame->functions)
        json__string(json, NULL, kind_names[function->kind]);
    json__end_array(json);
    json__end_object(json);
}

static void write_sites(struct json *json, const struct flame *flame)
{
    json__begin_object(json, "sites");
    write_column(json, "func", &flame->sites, function);
    write_column(json, "file", &flame->sites, file);
    write_column(json, "line", &flame->sites, line);
    write_column(json, "text", &flame->sites, text);
    write_column(json, "inlined", &flame->sites, inlined);
    json__end_object(json);
}

/* A parent is given by how far back it is, which is mostly one digit. */
static void write_nodes(struct json *json, const struct flame *flame)
{
    json__begin_object(json, "nodes");
    write_column(json, "site", &flame->nodes, site);
    json__begin_array(json, "up");
    for (size_t node = 0; node < flame->nodes.count; node++)
        json__u64(json, NULL, node ? node - flame->nodes.items[node].parent : 0);
    json__end_array(json);
    json__end_object(json);
}

static void write_numbers(struct json *json, const char *key, const u64_vec *numbers)
{
    json__begin_array(json, key);
    vec_for_each (number, numbers)
        json__u64(json, NULL, *number);
    json__end_array(json);
}

static void write_series(struct json *json, const struct flame_series *series)
{
    json__begin_object(json, NULL);
    write_numbers(json, "amounts", &series->amounts);
    write_numbers(json, "samples", &series->samples);
    if (series->calls.count) {
        json__begin_array(json, "traced");
        vec_for_each (stats, &series->calls) {
            json__begin_object(json, NULL);
            if (*stats)
                json__call_stats(json, *stats);
            json__end_object(json);
        }
        json__end_array(json);
    }
    json__end_object(json);
}

static void write_events(struct json *json, const struct flame *flame)
{
    json__begin_array(json, "events");
    vec_for_each (event, &flame->events) {
        json__begin_object(json, NULL);
        write_text(json, "name", keyset__key(flame->strings, event->name));
        json__bool(json, "nanoseconds", event->nanoseconds);
        json__begin_array(json, "sides");
        write_series(json, &event->sides[FLAME_PROFILE]);
        if (flame->has_baseline)
            write_series(json, &event->sides[FLAME_BASELINE]);
        json__end_array(json);
        json__end_object(json);
    }
    json__end_array(json);
}

static void write_data(struct json *json, const struct flame *flame)
{
    json__begin_object(json, NULL);
    write_heading(json, flame);
    json__bool(json, "baseline", flame->has_baseline);
    json__u64(json, "ratio_samples", RATIO_MIN_SAMPLES);
    json__begin_array(json, "strings");
    for (u32 i = 0; i < keyset__count(flame->strings); i++)
        write_text(json, NULL, keyset__key(flame->strings, i));
    json__end_array(json);
    write_functions(json, flame);
    write_sites(json, flame);
    write_nodes(json, flame);
    write_events(json, flame);
    json__end_object(json);
}

void flame__write(const struct flame *flame, FILE *out)
{
    const char *mark = strstr(page, DATA_MARK);

    fwrite(page, 1, mark - page, out);
    write_data(&(struct json){.out = out, .compact = true}, flame);
    fputs(mark + strlen(DATA_MARK), out);
}
