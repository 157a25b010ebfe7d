/* The columns of a text report that say which row it is, and the notes that explain them. */
#pragma once

#include "analysis/report.h"
#include "output/table.h"

/* The `optional` of the column of objects, which other columns rank themselves against. */
#define OPTIONAL_OBJECT 10

typedef VEC(char) char_vec;

/* Start with {.report, .terminal}, and release it with key_columns__finish(). */
struct key_columns {
    const struct report *report;
    const struct terminal *terminal;
    char_vec text;
    char_vec lines;  /* what is drawn to the left of the latest branch's children */
    u32_vec indents; /* how much of that belongs to each depth */
    u8 *notes;       /* by object: what its rows lacked */
    bool was_narrow; /* columns that matter were left out */
};

/* A line of a tree. Those of one tree must be given in order. */
struct key_branch {
    struct tree_place place;
    bool is_caller;
    bool inlined;
};

/* Adds the columns at the right of a table. */
void key_columns__add(struct key_columns *columns, struct table *table);

/* Gives a row's cells. `branch` is NULL outside a tree. */
void key_columns__give(struct key_columns *columns, struct table *table, const struct row *row,
                       const struct key_branch *branch);

/* Writes why the rows that were given lack names or lines. */
void key_columns__finish(struct key_columns *columns);
