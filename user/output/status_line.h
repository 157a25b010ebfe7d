/* One line on a terminal that is rewritten while a recording runs. */
#pragma once

#include "util/types.h"

/* Whether stderr is a terminal that can take it, with this process in the foreground. */
bool status_line__is_wanted(void);

/* Writes the line over the previous one. `elapsed` is in ns. */
void status_line__show(u64 elapsed, u64 samples, u64 lost);

void status_line__clear(void);
