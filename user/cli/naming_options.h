/* The options that say where binaries and debug info are. They fill a `struct naming_options`. */
#pragma once

#include "cli/command.h"
#include "symbols/naming.h"

/* --symfs, --debug-dir, --binary, --no-lines */
extern const struct option_spec naming_option_specs[];
