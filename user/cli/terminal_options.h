/* The options of commands that write text for people. They fill a `struct terminal_options`. */
#pragma once

#include "cli/command.h"
#include "output/terminal.h"

/* --color, --no-pager, and perf's --stdio */
extern const struct option_spec terminal_option_specs[];
