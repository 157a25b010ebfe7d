#include <string.h>

#include "cli/source_options.h"
#include "output/flame.h"
#include "profile/file.h"
#include "util/log.h"
#include "util/outfile.h"

#define PAGE_MODE 0666

struct settings {
    struct input_options input, baseline;
    const char *output;
    string_vec events;
    bool no_source;
    struct source_options sources;
    struct naming_options naming;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec graph_options[] = {
    {'o', "output", OPTION_TEXT, FIELD(output), "FILE",
     .help = "the page to write (default: profagg.html), or - for standard output"},
    {'e', "event", OPTION_TEXTS, FIELD(events), "NAME,...",
     .help = "only these events; the page opens on the first"},
    {0, "baseline", OPTION_TEXTS, FIELD(baseline.paths), "FILE|DIR",
     .help = "colour each frame by its change from this earlier profile"},
    {0, "no-source", OPTION_FLAG, FIELD(no_source),
     .help = "keep the text of source lines out of the page"},
    {0},
};

static int write_page(const struct settings *settings, const struct flame *flame,
                      struct error *error)
{
    struct outfile *file;
    int result = outfile__open(settings->output, PAGE_MODE, &file, error);

    if (result)
        return result;
    flame__write(flame, outfile__stream(file));
    result = outfile__commit(file, error);
    outfile__free(file);
    if (result)
        return result;
    vec_for_each (warning, &flame->warnings)
        log__warning("%s", *warning);
    if (strcmp(settings->output, "-") != 0)
        log__info("wrote %s; open it in a browser", settings->output);
    return 0;
}

static int run(void *options, char **operands __attribute__((unused)), struct error *error)
{
    struct settings *settings = options;
    struct flame_query query = {.events = &settings->events};
    struct profile *profile = NULL, *baseline = NULL;
    struct flame *flame = NULL;
    int result;

    if (strcmp(settings->output, "-") != 0 && profile_file__is_at(settings->output))
        return error__usage(error,
                            "%s is a profile; give -o another name, and -i the profile to draw",
                            settings->output);
    result =
        source_options__complete(&settings->sources, &settings->input, &settings->naming, error);
    if (!result)
        result = input__load(&settings->input, &settings->naming, &profile, error);
    if (!result && settings->baseline.paths.count)
        result = input__load(&settings->baseline, &settings->naming, &baseline, error);
    if (!result) {
        query.baseline = baseline;
        query.sources = settings->no_source ? NULL : sources__new(profile, &settings->sources);
        result = flame__new(profile, &query, &flame, error);
    }
    if (!result)
        result = write_page(settings, flame, error);
    flame__free(flame);
    sources__free(query.sources);
    profile__free(profile);
    profile__free(baseline);
    vec_free(&settings->sources.profile_owners);
    return result;
}

const struct command flame_command = {
    .name = "flame",
    .summary = "write an interactive flame graph",
    .usage = "[-i FILE|DIR] [-o FILE.html] [OPTIONS]",
    .description =
        "Writes one HTML page that works offline. In it you can switch between events, zoom, "
        "search, invert the graph, colour it by a second event, and click a frame for its hottest "
        "source lines.\n"
        "A frame is as wide as the total of its event, with all that it called. For a profile "
        "from 'calls' it is as wide as its calls took, and a click shows their histogram.\n"
        "The page holds names, paths and the text of sampled source lines. Pass --no-source "
        "before sharing it with someone who should not see the code.",
    .examples = "# Record with call stacks, and draw them\n"
                "sudo profagg record -g -- ./app\n"
                "profagg flame -o app.html\n"
                "# What grew and what shrank since an earlier recording\n"
                "profagg flame --baseline before.data -i after.data -o change.html\n"
                "# The last hour of a daemon's windows\n"
                "profagg flame -i /var/lib/profagg --since 1h\n",
    .groups =
        (const struct option_group[]){
            {"Input", input_option_specs, FIELD(input)},
            {"Graph", graph_options, 0},
            {"Source", source_option_specs, FIELD(sources)},
            {"Binaries and debug info", naming_option_specs, FIELD(naming)},
            {0},
        },
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.output = "profagg.html"},
    .run = run,
};
