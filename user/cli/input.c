#include "cli/input.h"

#include "profile/file.h"

const struct option_spec input_option_specs[] = {
    {'i', "input", OPTION_TEXTS, offsetof(struct input_options, paths), "FILE",
     .help = "read this profile (default: " PROFILE_DEFAULT_PATH ")"},
    {0},
};

int input__load(const struct input_options *options, const struct naming_options *naming,
                struct profile **profile, struct error *error)
{
    int result;

    *profile = NULL;
    if (options->paths.count > 1)
        return error__usage(error, "give -i once");
    result = profile_file__read(
        options->paths.count ? options->paths.items[0] : PROFILE_DEFAULT_PATH, profile, error);
    if (!result && naming)
        naming__complete(*profile, naming);
    return result;
}
