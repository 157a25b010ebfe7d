#include "export/source_profile.h"

#include "profile/builder.h"
#include "util/indexes.h"

static struct profile *name_addresses(const struct binary *binary, const u64_vec *addresses)
{
    const struct profile_object *source = &binary->profile->objects.items[binary->object];
    struct profile *profile = profile__new();
    struct builder *builder = builder__new(profile);
    struct profile_object copy = {
        .path = profile__intern(profile, profile__string(binary->profile, source->path)),
        .build_id = profile__intern(profile, profile__string(binary->profile, source->build_id)),
        .fingerprint =
            profile__intern(profile, profile__string(binary->profile, source->fingerprint)),
        .kind = OBJECT_FILE,
    };
    u32 object = builder__object(builder, &copy);

    vec_for_each (address, addresses)
        builder__location(builder, object, *address, NONE);
    builder__free(builder);
    naming__complete(profile, binary->naming);
    return profile;
}

/* A profile has one entry for a name, so statics that share one cannot be told apart. */
static void warn_of_namesakes(struct export_job *job)
{
    const struct profile *profile = job->profile;
    const struct profile_symbol *symbols = profile->symbols.items;
    u32_vec by_name = {0};

    vec_for_each (sampled, &job->binary->addresses) {
        u32 symbol = profile->locations.items[sampled->location].symbol, *namesake;

        if (symbol == NONE)
            continue;
        namesake = indexes__at(&by_name, symbols[symbol].name);
        if (*namesake != NONE && symbols[*namesake].address != symbols[symbol].address) {
            export_job__warn(job,
                             "functions that share a name, such as %s, share their counts too%s",
                             profile__string(profile, symbols[symbol].name),
                             job->options->format == EXPORT_LLVM
                                 ? "; -funique-internal-linkage-names keeps them apart"
                                 : "");
            break;
        }
        *namesake = symbol;
    }
    vec_free(&by_name);
}

int source_profile__prepare(struct export_job *job, struct error *error)
{
    int result = binary__require_lines(job->binary, error);
    u64_vec line_starts = {0};
    struct error cause;

    if (result)
        return result;
    if (binary__read_units(job->binary, &line_starts, &cause) == 0)
        job->unsampled = name_addresses(job->binary, &line_starts);
    if (!job->unsampled || !job->unsampled->frames.count)
        export_job__warn(job,
                         "the debug info of %s cannot be read now, so lines without samples are "
                         "left out instead of marked as cold; give a copy with --binary",
                         job->binary->path);
    warn_of_namesakes(job);
    vec_free(&line_starts);
    return 0;
}

int source_profile__build(struct export_job *job, struct source_tree_options dialect,
                          struct source_tree *tree, struct error *error)
{
    const struct compiled_function *hottest = binary__main_function(job->binary, job->event);

    dialect.event = job->event;
    dialect.rule = job->rule;
    dialect.unsampled = job->unsampled;
    *tree = source_tree__build(job->binary, &dialect);
    if (!tree->nodes.count) {
        source_tree__clear(tree);
        return error__set(error, ENODATA,
                          "no sample of %s in %s is in a function with debug info; build all of it "
                          "with " DEBUG_FLAGS "",
                          event__name(job->profile, job->event), job->binary->path);
    }
    export_job__warn_left_out(job, tree->unplaced,
                              "their code is in a PLT or was built without " DEBUG_FLAGS);
    if (hottest && hottest->compiler.family != dialect.reader)
        export_job__warn(job,
                         "%s was built by %s; another compiler inlines and numbers blocks "
                         "differently, and will match only part of this profile",
                         job->binary->path,
                         hottest->compiler.family == COMPILER_GCC ? "GCC (see --format gcov)"
                                                                  : "LLVM (see --format llvm)");
    return 0;
}
