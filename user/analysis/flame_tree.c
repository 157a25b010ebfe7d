#include "analysis/flame_tree.h"

#include <string.h>

#include "analysis/functions.h"
#include "analysis/paths.h"
#include "util/brief_name.h"
#include "util/text.h"

#define ROOT 0

struct function_key {
    string_id name;
    u32 is_group;
    u32 number; /* tells functions of one name apart */
};

struct site_key {
    u32 function;
    string_id file;
    u32 line;
    u32 inlined;
};

struct flame_tree {
    struct flame *flame;
    struct sources *sources;
    struct keyset *functions, *sites, *nodes;
};

/* One profile on its way into the tree. */
struct walk {
    struct flame_tree *tree;
    const struct profile *profile;
    struct names *names;
    struct functions *functions;
    bool by_command, by_object;
    const char *changed_source; /* the first file that is newer than its binary */
    u32_vec sites;              /* of the locations seen so far, outermost first */
    size_t *sites_end;          /* by location: where its sites end, or 0 */
    struct paths *paths;        /* follows stacks to the flame's nodes */
};

static string_id intern(struct flame_tree *tree, const char *text)
{
    return keyset__add(tree->flame->strings, text, NULL);
}

static u32 add_function(struct flame_tree *tree, struct flame_function function, u32 number)
{
    struct function_key key = {function.name, function.kind == FLAME_GROUP, number};
    bool added;
    u32 index = keyset__add(tree->functions, &key, &added);

    if (added) {
        char *brief = brief_name(keyset__key(tree->flame->strings, function.name));

        function.brief = intern(tree, brief);
        vec_push(&tree->flame->functions, function);
        free(brief);
    }
    return index;
}

static u32 add_site(struct flame_tree *tree, struct flame_site site)
{
    struct site_key key = {site.function, site.file, site.line, site.inlined};
    bool added;
    u32 index = keyset__add(tree->sites, &key, &added);

    if (added)
        vec_push(&tree->flame->sites, site);
    return index;
}

static u32 add_node(struct flame_tree *tree, u32 parent, u32 site)
{
    struct flame_node node = {parent, site};
    bool added;
    u32 index = keyset__add(tree->nodes, &node, &added);

    if (added)
        vec_push(&tree->flame->nodes, node);
    return index;
}

static u32 add_group(struct flame_tree *tree, u32 parent, const char *name, u32 number)
{
    struct flame_function group = {.name = intern(tree, name), .kind = FLAME_GROUP};
    struct flame_site site = {.function = add_function(tree, group, number)};

    return add_node(tree, parent, add_site(tree, site));
}

struct flame_tree *flame_tree__new(struct flame *flame, struct sources *sources)
{
    struct flame_tree *tree = xcalloc(1, sizeof(*tree));

    *tree = (struct flame_tree){flame, sources, keyset__new(sizeof(struct function_key)),
                                keyset__new(sizeof(struct site_key)),
                                keyset__new(sizeof(struct flame_node))};
    add_group(tree, NONE, "all", NONE);
    return tree;
}

void flame_tree__free(struct flame_tree *tree)
{
    keyset__free(tree->functions);
    keyset__free(tree->sites);
    keyset__free(tree->nodes);
    free(tree);
}

static enum flame_kind kind_of(const struct profile *profile, const struct profile_location *place)
{
    switch (profile->objects.items[place->object].kind) {
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        return FLAME_KERNEL;
    case OBJECT_GENERATED:
        return FLAME_GENERATED;
    case OBJECT_TRUNCATED:
        return FLAME_TRUNCATED;
    default:
        return place->symbol == NONE ? FLAME_UNNAMED : FLAME_NATIVE;
    }
}

static const char *object_path(const struct profile *profile, u32 object)
{
    return profile__string(profile, profile->objects.items[object].path);
}

static string_id line_text(struct walk *walk, u32 object, const char *file, u32 line)
{
    const struct source_file *source;
    const char *text;

    if (!walk->tree->sources || walk->profile != walk->tree->flame->profile)
        return 0;
    source = sources__get(walk->tree->sources, object, file);
    text = source_file__line(source, line);
    if (source->newer && !walk->changed_source)
        walk->changed_source = source->path;
    return text ? intern(walk->tree, text + strspn(text, " \t")) : 0;
}

static u32 site_at(struct walk *walk, u32 location, u32 level)
{
    const struct profile *profile = walk->profile;
    const struct profile_location *place = &profile->locations.items[location];
    struct flame_tree *tree = walk->tree;
    struct flame_function function = {.name =
                                          intern(tree, names__level(walk->names, location, level)),
                                      .object = intern(tree, object_path(profile, place->object)),
                                      .kind = kind_of(profile, place)};
    u32 number = tree->flame->has_baseline ? 0 : functions__at(walk->functions, location, level);
    struct flame_site site = {.function = add_function(tree, function, number),
                              .inlined = level + 1 < place->frame_count};

    if (place->frame_count) {
        const struct profile_frame *frame = &profile->frames.items[place->first_frame + level];
        const char *file = profile__string(profile, frame->file);

        site.file = intern(tree, file);
        site.line = frame->line;
        site.text = line_text(walk, place->object, file, frame->line);
    }
    return add_site(tree, site);
}

/* The node in which `parent` reaches a location, through the functions inlined there. */
static u32 descend(struct walk *walk, u32 parent, u32 location)
{
    u32 outermost = names__levels(walk->names, location) - 1;
    /* A traced call is of the whole function, whatever was inlined at its entry. */
    u32 levels = walk->profile->stacks == STACKS_CALLS ? 1 : outermost + 1;

    if (!walk->sites_end[location]) {
        for (u32 i = 0; i < levels; i++)
            vec_push(&walk->sites, site_at(walk, location, outermost - i));
        walk->sites_end[location] = walk->sites.count;
    }
    for (size_t end = walk->sites_end[location], i = end - levels; i < end; i++)
        parent = add_node(walk->tree, parent, walk->sites.items[i]);
    return parent;
}

static u32 take_step(struct paths *paths __attribute__((unused)), u32 parent, u32 location,
                     void *walk)
{
    return descend(walk, parent, location);
}

static u32 cell_end(struct walk *walk, const struct profile_cell *cell)
{
    const struct profile *profile = walk->profile;
    const char *command = profile__string(profile, profile->processes.items[cell->process].comm);
    u32 object = profile->locations.items[cell->location].object, group = ROOT;

    if (walk->by_command)
        group = add_group(walk->tree, group, *command ? command : UNKNOWN_NAME, 0);
    if (walk->by_object)
        group = add_group(walk->tree, group, text__base_name(object_path(profile, object)), 0);
    return descend(walk, paths__follow(walk->paths, group, cell->callers), cell->location);
}

static bool has_several_commands(const struct profile *profile)
{
    const struct profile_process *processes = profile->processes.items;

    vec_for_each (cell, &profile->cells)
        if (processes[cell->process].comm != processes[profile->cells.items[0].process].comm)
            return true;
    return false;
}

void flame_tree__add(struct flame_tree *tree, const struct profile *profile, u32_vec *ends)
{
    bool grouped = !tree->flame->has_baseline;
    struct walk walk = {.tree = tree,
                        .profile = profile,
                        .names = names__new(profile),
                        .functions = functions__new(profile),
                        .by_command = grouped && has_several_commands(profile),
                        .by_object = grouped && profile->stacks == STACKS_NONE,
                        .sites_end = xcalloc(profile->locations.count, sizeof(size_t))};

    walk.paths = paths__new(profile, take_step, &walk);
    functions__add_inlined(walk.functions);
    vec_for_each (cell, &profile->cells)
        vec_push(ends, cell_end(&walk, cell));
    vec_for_each (call, &profile->calls)
        vec_push(ends, paths__follow(walk.paths, ROOT, call->node));
    if (walk.changed_source)
        vec_push(&tree->flame->warnings,
                 xasprintf("%s is newer than its binary, so the text of source lines may be wrong",
                           walk.changed_source));
    names__free(walk.names);
    functions__free(walk.functions);
    vec_free(&walk.sites);
    free(walk.sites_end);
    paths__free(walk.paths);
}
