#include "cli/naming_options.h"

#define FIELD(name) offsetof(struct naming_options, name)

const struct option_spec naming_option_specs[] = {
    {0, "no-lines", OPTION_FLAG, FIELD(no_lines),
     .help = "read no debug info, only function names"},
    {0, "binary", OPTION_TEXTS, FIELD(binaries), "PATH",
     .help = "a copy of a profiled binary, or its debug file; matched by build ID"},
    {0, "debug-dir", OPTION_TEXTS, FIELD(debug_dirs), "DIR",
     .help = "look for debug files in DIR before /usr/lib/debug"},
    {0, "symfs", OPTION_TEXT, FIELD(symfs), "DIR", .help = "look for files under DIR instead of /"},
    {0},
};
