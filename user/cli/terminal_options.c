#include "cli/terminal_options.h"

#define FIELD(name) offsetof(struct terminal_options, name)

static const char *const color_choices[] = {"auto", "always", "never", NULL};

const struct option_spec terminal_option_specs[] = {
    {0, "color", OPTION_CHOICE, FIELD(color), "WHEN",
     .help = "auto (the default: on a terminal, unless NO_COLOR is set), always or never",
     .choices = color_choices},
    {0, "no-pager", OPTION_FLAG, FIELD(no_pager), .help = "do not send text through $PAGER"},
    {0, "stdio", OPTION_FLAG, FIELD(no_pager), .help = NULL},
    {0},
};
