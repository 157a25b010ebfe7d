/* The table and the tree of a text report on traced calls. */
#pragma once

#include "output/key_columns.h"

/* Writes at most `most_rows` rows. With SIZE_MAX, the tree follows if any call has a traced caller.
 */
void call_table__write(struct key_columns *keys, size_t most_rows);
