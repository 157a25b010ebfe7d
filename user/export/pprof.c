#include "export/pprof.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "analysis/rule.h"
#include "analysis/warnings.h"
#include "export/pprof_writer.h"
#include "util/clock.h"
#include "util/indexes.h"

/* Cells with the same key are one sample. */
struct sample_key {
    u32 label_set;
    u32 location, callers;
};

struct encoder {
    const struct profile *profile;
    const struct pprof_options *options;
    struct names *names;
    struct pprof_header header;
    u32 *event_columns;              /* each event's column, or NONE */
    u32 *process_sets;               /* each process's entry in `label_sets` */
    VEC(pprof_label_vec) label_sets; /* without repeats; their text is in `label_texts` */
    struct keyset *label_texts;
    struct keyset *samples;
    VEC(s64) values; /* a row of columns for each sample */
};

/* `name` as it is written, which differs from all in `taken` and is then one of them. */
static const char *claim_name(struct keyset *taken, const char *name, bool for_servers)
{
    char *base = xasprintf("%s%s", for_servers && isdigit((u8)*name) ? "_" : "", name);
    u32 number;
    bool added;

    for (char *at = base; for_servers && *at; at++)
        if (!isalnum((u8)*at))
            *at = '_';
    number = keyset__add(taken, base, &added);
    for (u32 suffix = number + 2; !added; suffix++) {
        char *numbered = xasprintf("%s_%u", base, suffix);

        number = keyset__add(taken, numbered, &added);
        free(numbered);
    }
    free(base);
    return keyset__key(taken, number);
}

static void add_event_column(struct encoder *encoder, u32 index, struct keyset *taken)
{
    const struct profile *profile = encoder->profile;
    const struct profile_event *event = &profile->events.items[index];
    const char *name = event__name(profile, index);
    bool is_clock = event__in_nanoseconds(profile, index);

    encoder->event_columns[index] = encoder->header.columns.count;
    vec_push(&encoder->header.columns,
             (struct pprof_column){
                 .name = xstrdup(claim_name(taken, name, encoder->options->for_servers)),
                 .unit = is_clock ? "nanoseconds" : "count",
                 .period = is_clock && event->frequency ? SECOND / event->frequency : event->period,
             });
}

static void choose_columns(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    const u32_vec *chosen = encoder->options->events;
    struct keyset *taken = keyset__new(0);

    if (profile->stacks == STACKS_CALLS) {
        vec_push(&encoder->header.columns,
                 (struct pprof_column){xstrdup("self"), "nanoseconds", 0});
        vec_push(&encoder->header.columns, (struct pprof_column){xstrdup("calls"), "count", 0});
    }
    encoder->event_columns = indexes__new(profile->events.count);
    for (size_t i = 0; i < (chosen ? chosen->count : profile->events.count); i++) {
        u32 event = chosen ? chosen->items[i] : i;

        if (event__is_sampled(profile, event))
            add_event_column(encoder, event, taken);
    }
    keyset__free(taken);
}

static void add_label(struct encoder *encoder, pprof_label_vec *labels, const char *key,
                      const char *value)
{
    struct keyset *texts = encoder->label_texts;

    if (*value)
        vec_push(labels, (struct pprof_label){keyset__key(texts, keyset__add(texts, key, NULL)),
                                              keyset__key(texts, keyset__add(texts, value, NULL))});
}

static pprof_label_vec label_process(struct encoder *encoder, u32 index)
{
    const struct profile_process *process = &encoder->profile->processes.items[index];
    pprof_label_vec labels = {0};
    char pid[sizeof("4294967295")];

    if (encoder->options->process_labels) {
        vec_for_each (label, &encoder->options->process_labels[index])
            add_label(encoder, &labels, label->key, label->value);
        return labels;
    }
    snprintf(pid, sizeof(pid), "%u", process->pid);
    add_label(encoder, &labels, "comm", profile__string(encoder->profile, process->comm));
    add_label(encoder, &labels, "pid", pid);
    add_label(encoder, &labels, "cgroup", profile__string(encoder->profile, process->cgroup));
    return labels;
}

static void gather_labels(struct encoder *encoder)
{
    struct keyset *seen = keyset__new(0);

    for (u32 i = 0; i < encoder->profile->processes.count; i++) {
        pprof_label_vec labels = label_process(encoder, i);
        char *identity = xstrdup("");
        bool added;

        vec_for_each (label, &labels) {
            char *longer =
                xasprintf("%s%u=%u,", identity, keyset__find(encoder->label_texts, label->key),
                          keyset__find(encoder->label_texts, label->value));

            free(identity);
            identity = longer;
        }
        encoder->process_sets[i] = keyset__add(seen, identity, &added);
        if (added)
            vec_push(&encoder->label_sets, labels);
        else
            vec_free(&labels);
        free(identity);
    }
    keyset__free(seen);
}

static void add_value(struct encoder *encoder, u32 process, u32 location, u32 callers, u32 column,
                      u128 amount)
{
    struct sample_key key = {encoder->process_sets[process], location, callers};
    size_t width = encoder->header.columns.count, row;
    s64 *value;

    if (column == NONE || !amount)
        return;
    row = keyset__add(encoder->samples, &key, NULL);
    vec_resize(&encoder->values, keyset__count(encoder->samples) * width);
    value = &encoder->values.items[row * width + column];
    *value = amount < (u128)(INT64_MAX - *value) ? *value + (s64)amount : INT64_MAX;
}

static void gather_samples(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;

    vec_for_each (cell, &profile->cells)
        add_value(encoder, cell->process, cell->location, cell->callers,
                  encoder->event_columns[cell->event], cell->total);
    vec_for_each (call, &profile->calls) {
        const struct profile_node *node = &profile->nodes.items[call->node];

        add_value(encoder, call->process, node->location, node->parent, 0, call->stats.self.sum);
        add_value(encoder, call->process, node->location, node->parent, 1, call->stats.count);
    }
}

/* The executable in which the most samples end, or NONE. */
static u32 find_main_object(const struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    u32 *counts = xcalloc(profile->objects.count, sizeof(*counts));
    u32 best = NONE;

    for (u32 i = 0; i < keyset__count(encoder->samples); i++) {
        const struct sample_key *key = keyset__key(encoder->samples, i);
        u32 object = profile->locations.items[key->location].object;

        if (!(profile->objects.items[object].flags & OBJECT_EXECUTABLE))
            continue;
        counts[object]++;
        if (best == NONE || counts[object] > counts[best])
            best = object;
    }
    free(counts);
    return best;
}

static bool write_sample(struct encoder *encoder, struct pprof_writer *writer, u32 index)
{
    const struct sample_key *key = keyset__key(encoder->samples, index);
    size_t max_bytes = encoder->options->max_bytes;
    struct pprof_sample sample = {
        .location = key->location,
        .callers = key->callers,
        .labels = &encoder->label_sets.items[key->label_set],
        .values = &encoder->values.items[index * encoder->header.columns.count],
    };

    return pprof_writer__add(writer, &sample, max_bytes ? max_bytes : SIZE_MAX);
}

/* Writes one part with the samples from `first` on, and returns how many it holds. */
static u32 write_part(struct encoder *encoder, u32 first, pprof_part_vec *parts)
{
    struct pprof_writer *writer =
        pprof_writer__new(encoder->profile, encoder->names, &encoder->header);
    size_t limit = keyset__count(encoder->samples) - first;
    u32 count = 0;

    if (encoder->options->max_samples)
        limit = min_u64(limit, encoder->options->max_samples);
    while (count < limit && write_sample(encoder, writer, first + count))
        count++;
    if (count)
        vec_push(parts, pprof_writer__finish(writer));
    pprof_writer__free(writer);
    return count;
}

static void clear_encoder(struct encoder *encoder)
{
    vec_for_each (column, &encoder->header.columns)
        free(column->name);
    vec_for_each (labels, &encoder->label_sets)
        vec_free(labels);
    vec_free(&encoder->header.columns);
    string_vec__free(&encoder->header.comments);
    free(encoder->event_columns);
    free(encoder->process_sets);
    vec_free(&encoder->label_sets);
    vec_free(&encoder->values);
    keyset__free(encoder->label_texts);
    keyset__free(encoder->samples);
    names__free(encoder->names);
}

int pprof__encode(const struct profile *profile, const struct pprof_options *options,
                  pprof_part_vec *parts, struct error *error)
{
    struct encoder encoder = {
        .profile = profile,
        .options = options,
        .names = names__new(profile),
        .process_sets = indexes__new(profile->processes.count),
        .label_texts = keyset__new(0),
        .samples = keyset__new(sizeof(struct sample_key)),
    };
    int result = 0;

    warnings__list(profile, &encoder.header.comments);
    gather_labels(&encoder);
    choose_columns(&encoder);
    gather_samples(&encoder);
    encoder.header.main_object = find_main_object(&encoder);
    for (u32 done = 0, count; !result && done < keyset__count(encoder.samples); done += count) {
        count = write_part(&encoder, done, parts);
        if (!count)
            result = error__set(error, E2BIG,
                                "one sample alone takes more than the limit of %zu bytes; raise it",
                                options->max_bytes);
    }
    clear_encoder(&encoder);
    return result;
}

void pprof_part_vec__free(pprof_part_vec *parts)
{
    vec_for_each (part, parts)
        free(part->data);
    vec_free(parts);
}
