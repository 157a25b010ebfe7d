#include "cli/input.h"

#include <unistd.h>

#include "profile/file.h"
#include "profile/load.h"
#include "util/clock.h"
#include "util/date.h"

#define FIELD(name) offsetof(struct input_options, name)

const struct option_spec input_option_specs[] = {
    {'i', "input", OPTION_TEXTS, FIELD(paths), "FILE|DIR",
     .help = "read this profile, or those in this directory; repeat it to add profiles up "
             "(default: " PROFILE_DEFAULT_PATH ")"},
    {0, "since", OPTION_TEXT, FIELD(since), "TIME",
     .help = "only profiles that end after TIME: a duration ago, as in 10m, or a date and time, as "
             "in '2025-01-31 14:00'"},
    {0, "until", OPTION_TEXT, FIELD(until), "TIME", .help = "only profiles that start before TIME"},
    {0},
};

static int parse_time(const char *text, u64 now, u64 *time, struct error *error)
{
    if (!text || date__parse(text, now, time))
        return 0;
    return error__usage(error,
                        "bad time '%.200s': expected a duration ago, such as 10m or 2d, or a date "
                        "and time, such as '2025-01-31 14:00'",
                        text);
}

static int choose_period(const struct input_options *options, struct load_request *request,
                         struct error *error)
{
    u64 now = clock__wall();
    int result = parse_time(options->since, now, &request->since, error);

    if (!result)
        result = parse_time(options->until, now, &request->until, error);
    if (!result && request->since >= request->until)
        return error__usage(error,
                            "the period from %s to %s is empty; it must start before it ends",
                            date__format(request->since).text, date__format(request->until).text);
    return result;
}

int input__load(const struct input_options *options, const struct naming_options *naming,
                struct profile **profile, struct error *error)
{
    static char *const default_paths[] = {PROFILE_DEFAULT_PATH};
    struct load_request request = {
        .paths = options->paths.count ? options->paths.items : default_paths,
        .count = max_u64(options->paths.count, 1),
        .until = UINT64_MAX,
        .output = options->output,
    };
    int result = choose_period(options, &request, error);

    *profile = NULL;
    if (!result)
        result = profiles__load(&request, profile, error);
    if (result == -ENOENT && !options->paths.count)
        error__append(error, "; make it with 'profagg record', or name another profile with -i%s",
                      access("perf.data", F_OK) == 0 ? " (profagg does not read perf.data)" : "");
    if (result == -EACCES)
        error__append(error, "; a profile is private to the user who recorded it, so try sudo");
    if (!result && naming)
        naming__complete(*profile, naming);
    return result;
}
