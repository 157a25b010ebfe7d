/* The table of a text report on samples. */
#pragma once

#include "output/key_columns.h"

/* Writes at most `most_rows` rows, each with its trees; or the whole tree, if that was asked for.
 */
void sample_table__write(struct key_columns *keys, size_t most_rows);
