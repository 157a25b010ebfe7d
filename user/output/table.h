/* Aligned columns that fit a terminal. Rows are asked for twice, so no text is stored. */
#pragma once

#include "output/terminal.h"

/* Texts are outside text. The table copies them. */
struct table_column {
    const char *title;
    const char *group; /* a heading over this column and the `span - 1` after it, or NULL */
    size_t span;
    bool is_text; /* aligned left and cut when room is short, unlike numbers */
    enum cut cut;
    unsigned weight;   /* its claim on room, against other text columns; 0 counts as 1 */
    unsigned optional; /* if not 0, left out when room is very short, the highest first */
    bool last_resort;  /* an optional column that stays for as long as the text is legible */
};

struct table;

/* It borrows the terminal. */
struct table *table__new(const struct terminal *terminal);
void table__free(struct table *table);

void table__add_column(struct table *table, const struct table_column *column);

/* Gives a row by calling table__cell() for each column in turn. */
typedef void table_row_fn(struct table *table, size_t row, void *context);

/*
 * Writes the headings and `count` rows. It stops early if the output fails. A table that cannot be
 * made to fit keeps its last-resort columns and legible text, for a pager to scroll.
 */
void table__write(struct table *table, size_t count, table_row_fn *give_row, void *context);

/* Whether it was written without some of its optional columns. */
bool table__is_narrowed(const struct table *table);
/* Whether those include a last-resort column. */
bool table__is_cramped(const struct table *table);

/* The note for a table that lacks columns which its reader may miss. */
#define NARROWED_NOTE "a wider terminal, or a pipe, gets more columns"

void table__cell(struct table *table, enum style style, const char *text);
/* A number with two decimals and a % sign, coloured by its size. */
void table__percent(struct table *table, double percent);
