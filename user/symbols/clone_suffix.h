/* The suffixes, such as .isra.0 and .cold, that compilers give to copies and parts of a function.
 */
#pragma once

#include "util/types.h"

/* Whether the rest of a symbol's name, from a dot on, starts with one. */
bool clone_suffix__starts_at(const char *dot);
