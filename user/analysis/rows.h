/* A profile's samples, grouped by keys into rows and sorted. */
#pragma once

#include "analysis/filter.h"
#include "analysis/functions.h"
#include "analysis/rule.h"

enum row_key {
    KEY_OBJECT = 1 << 0,
    KEY_SYMBOL = 1 << 1, /* implies KEY_OBJECT */
    KEY_LINE = 1 << 2,   /* implies KEY_SYMBOL; the innermost frame's file and line */
    KEY_IP = 1 << 3,     /* implies KEY_LINE */
    KEY_COMM = 1 << 4,
    KEY_PID = 1 << 5, /* threads of one process share a row unless KEY_COMM parts them */
    KEY_CGROUP = 1 << 6,
};

/* Adds the key that `word` names, in profagg's or perf's spelling; false if it names none. */
bool row_keys__add(u32 *keys, const char *word);
/* The keys of the words of --sort, or KEY_SYMBOL if there are none. */
int row_keys__parse(const string_vec *words, u32 *keys, struct error *error);

/* All of it is borrowed, for as long as the rows live. */
struct row_query {
    u32 keys;                    /* enum row_key */
    const enum rule *rules;      /* from rules__choose() */
    const u32_vec *events;       /* those that order the rows, or NULL for all in turn */
    const struct filter *filter; /* or NULL; it removes samples but changes no denominator */
    enum percent_type percent_type;
    bool inlined;  /* charge samples to the innermost inlined function rather than the symbol */
    bool children; /* add up what each row called too, and order by that */
};

/* The fields are those of one of the row's samples: read only what the keys make the same. */
struct row {
    u32 location;
    u32 process;
    u32 function; /* in `functions`, or NONE without KEY_SYMBOL */
    u32 number;   /* private */
};

/* Rows go by falling value, then total, of the first event, then of the next. */
struct rows {
    const struct profile *profile;
    struct row_query query; /* with the implied keys added */
    struct functions *functions;
    struct row *items;
    size_t count;
    struct tally *totals; /* of each event in the whole profile */

    struct tally *own, *with_children, *of_function; /* private */
};

/* It borrows the profile. A local percent type needs KEY_SYMBOL or a key that implies it. */
struct rows *rows__new(const struct profile *profile, const struct row_query *query);
/* Accepts NULL. */
void rows__free(struct rows *rows);

/* A row's own tallies, indexed by the profile's events. */
const struct tally *rows__tallies(const struct rows *rows, const struct row *row);
u64 rows__value(const struct rows *rows, const struct row *row, u32 event);
double rows__percent(const struct rows *rows, const struct row *row, u32 event);

/* With `children`: the samples and total of the stacks that hold the row, each counted once. */
const struct tally *rows__children(const struct rows *rows, const struct row *row);
double rows__children_percent(const struct rows *rows, const struct row *row, u32 event);

/* The name of a row's function, or UNKNOWN_NAME. It needs KEY_SYMBOL. */
const char *rows__symbol(const struct rows *rows, const struct row *row, struct names *names);
