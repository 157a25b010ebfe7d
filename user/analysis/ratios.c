#include "analysis/ratios.h"

#include <stdio.h>
#include <string.h>

#include "util/text.h"

/* An event's `meaning` in two parts. */
struct meaning {
    char stem[40];
    const char *modifiers; /* "" or ":u", say */
};

struct finder {
    const struct profile *profile;
    u32_vec events; /* those that are sampled */
    ratio_vec *ratios;
};

static struct meaning meaning_of(const struct profile *profile, u32 event)
{
    const char *text = profile__string(profile, profile->events.items[event].meaning);
    struct meaning meaning = {.modifiers = strchrnul(text, ':')};

    snprintf(meaning.stem, sizeof(meaning.stem), "%.*s", (int)(meaning.modifiers - text), text);
    return meaning;
}

/* Adds `ratio`, divided by the first event that means `stem` and has the numerator's modifiers. */
static void add(struct finder *finder, struct ratio ratio, const char *stem, const char *subject,
                const char *suffix)
{
    const char *modifiers = meaning_of(finder->profile, ratio.numerator).modifiers;

    snprintf(ratio.name, sizeof(ratio.name), "%.39s%.8s%.8s", subject, suffix, modifiers);
    vec_for_each (held, finder->ratios)
        if (strcmp(held->name, ratio.name) == 0)
            return;
    vec_for_each (event, &finder->events) {
        struct meaning other = meaning_of(finder->profile, *event);

        if (strcmp(other.stem, stem) == 0 && strcmp(other.modifiers, modifiers) == 0) {
            ratio.denominator = *event;
            vec_push(finder->ratios, ratio);
            return;
        }
    }
}

/* `subject` is what missed: "cache", "branch", "L1-dcache-load". */
static void add_miss_ratios(struct finder *finder, u32 event, const char *subject)
{
    struct ratio per_instruction = {"", "misses per thousand instructions", event, NONE, 1000};
    struct ratio rate = {"", "the percentage that missed", event, NONE, 100};
    /* cache-references, branch-instructions, L1-dcache-loads, branches, LLC-prefetches */
    static const char *const endings[] = {"-references", "-instructions", "s", "es"};

    add(finder, per_instruction, "instructions", subject, "-MPKI");
    for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
        char *accesses = xasprintf("%s%s", subject, endings[i]);

        add(finder, rate, accesses, subject, "-miss%");
        free(accesses);
    }
}

void ratios__find(const struct profile *profile, const u32_vec *events, ratio_vec *ratios)
{
    struct finder finder = {.profile = profile, .ratios = ratios};

    for (size_t i = 0; i < (events ? events->count : profile->events.count); i++)
        if (event__is_sampled(profile, events ? events->items[i] : i))
            vec_push(&finder.events, events ? events->items[i] : i);
    vec_for_each (event, &finder.events) {
        struct meaning meaning = meaning_of(profile, *event);

        if (strcmp(meaning.stem, "instructions") == 0) {
            add(&finder, (struct ratio){"", "instructions per cycle", *event, NONE, 1}, "cycles",
                "IPC", "");
        } else if (text__ends_with(meaning.stem, "-misses")) {
            meaning.stem[strlen(meaning.stem) - strlen("-misses")] = '\0';
            add_miss_ratios(&finder, *event, meaning.stem);
        }
    }
    vec_free(&finder.events);
}

bool ratio__value(const struct ratio *ratio, const struct tally *tallies, double *value)
{
    const struct tally *above = &tallies[ratio->numerator], *below = &tallies[ratio->denominator];

    if (above->samples < RATIO_MIN_SAMPLES || below->samples < RATIO_MIN_SAMPLES || !below->total)
        return false;
    *value = ratio->scale * (double)above->total / (double)below->total;
    return true;
}
