/* A unit's line table, decoded in one pass and never stored. */
#pragma once

#include "symbols/dwarf_ranges.h"

struct line_row {
    bool found;
    u32 file, line, discriminator;
};

struct line_table;

/* Reads the header of a prepared unit's table. Release it with line_table__free(). */
struct line_table *line_table__open(const struct dwarf_unit *unit);
void line_table__free(struct line_table *table);

/* Fills the row of each of the ascending `addresses` that a sequence within `code` covers. */
void line_table__find(const struct line_table *table, const range_vec *code,
                      const u64_vec *addresses, struct line_row *rows);

/* Appends the address of each row in a sequence within `code`. */
void line_table__starts(const struct line_table *table, const range_vec *code, u64_vec *starts);

/* A file's path, joined with its directories; "" if there is none. It lives as long as the table.
 */
const char *line_table__file(struct line_table *table, u64 file);
