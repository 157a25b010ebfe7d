/* The profiles that a command reads. */
#pragma once

#include "cli/naming_options.h"

struct input_options {
    string_vec paths;  /* files and directories; none means the default file */
    const char *since; /* or NULL */
    const char *until;
    const char *output; /* no option: a profile that the command will write, or NULL */
};

/* -i, --since, --until */
extern const struct option_spec input_option_specs[];

/*
 * Reads every chosen profile and merges them. With `naming`, names and lines that the result lacks
 * are then looked up; pass NULL, or set no_lines, when lines will not be used. The caller frees
 * `*profile`, which is NULL on failure.
 */
int input__load(const struct input_options *options, const struct naming_options *naming,
                struct profile **profile, struct error *error);
