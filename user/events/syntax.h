/* The shape of an event list: events, terms, braces and modifiers. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* A place in the text of one -e, which is borrowed. */
struct place {
    const char *list;
    size_t offset;
};

enum modifier {
    MODIFIER_USER = 1 << 0,
    MODIFIER_KERNEL = 1 << 1,
    MODIFIER_HYPERVISOR = 1 << 2,
    MODIFIER_GUEST = 1 << 3,
    MODIFIER_HOST = 1 << 4,
    MODIFIER_NOT_IDLE = 1 << 5,
    MODIFIER_PINNED = 1 << 6,
    MODIFIER_EXCLUSIVE = 1 << 7,
    MODIFIER_WEAK = 1 << 8,
    MODIFIER_LEADER_SAMPLES = 1 << 9,
    MODIFIER_MOST_PRECISE = 1 << 10,
};

#define MAX_PRECISION 3

struct modifiers {
    u32 flags;     /* enum modifier */
    u32 precision; /* how many times p was typed */
};

struct term {
    char *key;
    char *value; /* NULL without "=" */
    struct place place;
};

typedef VEC(struct term) term_vec;

/* WORD, or WORD/TERMS/MODIFIERS. */
struct typed_event {
    char *text; /* all of it, without white space */
    char *word; /* with its colons, since what follows one depends on the kind of event */
    term_vec terms;
    bool has_slashes;
    struct modifiers modifiers; /* those after the terms, and those of its group */
    u32 group;                  /* the index of the first event in its braces, or NONE */
    struct place place;
};

typedef VEC(struct typed_event) typed_event_vec;

/* Appends the events of one -e, up to `limit` in all. Free `events` even after a failure. */
int syntax__parse(const char *list, size_t limit, typed_event_vec *events, struct error *error);
void syntax__free(typed_event_vec *events);

/* Whether `text` is nothing but modifier letters. */
bool syntax__is_modifiers(const char *text);
/* Adds the modifiers in the `length` bytes at `place`. */
int syntax__add_modifiers(struct place place, size_t length, struct modifiers *modifiers,
                          struct error *error);

static inline struct place place__after(struct place place, size_t bytes)
{
    return (struct place){place.list, place.offset + bytes};
}

/* Makes a usage error that shows the text with a mark under `place`; returns -EINVAL. */
#define syntax__error(place, error, ...)                                                           \
    error__negative(syntax__write_error(place, error, __VA_ARGS__))
int syntax__write_error(struct place place, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);
