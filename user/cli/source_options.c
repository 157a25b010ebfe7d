#include "cli/source_options.h"

#include <sys/stat.h>

#include "profile/file.h"

const struct option_spec source_option_specs[] = {
    {0, "source-dir", OPTION_TEXTS, offsetof(struct source_options, directories), "DIR",
     .help = "look for source files in DIR first, by the longest trailing part of their path"},
    {0},
};

static void add_owner(u32_vec *owners, u32 owner)
{
    vec_for_each (known, owners)
        if (*known == owner)
            return;
    vec_push(owners, owner);
}

static void add_owners_of(u32_vec *owners, const char *path)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        add_owner(owners, status.st_uid);
    if (stat(path, &status) == 0)
        add_owner(owners, status.st_uid);
}

int source_options__complete(struct source_options *options, const struct input_options *input,
                             const struct naming_options *naming, struct error *error)
{
    struct stat status;

    options->naming = naming;
    if (!input->paths.count)
        add_owners_of(&options->profile_owners, PROFILE_DEFAULT_PATH);
    vec_for_each (path, &input->paths)
        add_owners_of(&options->profile_owners, *path);
    vec_for_each (directory, &options->directories) {
        if (stat(*directory, &status) != 0)
            return error__errno(error, "cannot use --source-dir %s", *directory);
        if (!S_ISDIR(status.st_mode))
            return error__set(error, ENOTDIR, "--source-dir needs a directory, which %s is not",
                              *directory);
    }
    return 0;
}
