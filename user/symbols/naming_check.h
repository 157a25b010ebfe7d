/* Tells the user when a path in the naming options cannot be of any use. */
#pragma once

#include "symbols/naming.h"

/* Adds a notice for each missing directory, and each --binary that is of no profiled build. */
void naming_check__options(struct profile *profile, const struct naming_options *options);
