#include "analysis/call_tree.h"

#include "analysis/paths.h"
#include "analysis/sums.h"
#include "util/indexes.h"

static u32 step(struct paths *paths, u32 parent, u32 location, void *context)
{
    struct call_tree *tree = context;
    u32 levels = max_u64(tree->profile->locations.items[location].frame_count, 1);
    /* A traced call is to the function, not to what is inlined at its entry. */
    u32 innermost = tree->profile->stacks == STACKS_CALLS ? levels - 1 : 0;

    for (u32 level = levels; level-- > innermost;) {
        bool inlined = level + 1 < levels;
        u32 function = inlined ? functions__at(tree->functions, location, level)
                               : functions__holding(tree->functions, location);
        u32 child = paths__child(paths, parent, function);

        if (child == tree->nodes.count)
            vec_push(&tree->nodes, (struct tree_node){parent, function, location, level, inlined});
        parent = child;
    }
    return parent;
}

static void add_nodes(struct call_tree *tree, const struct filter *filter)
{
    const struct profile *profile = tree->profile;
    struct paths *paths = paths__new(profile, step, tree);

    paths__child(paths, NONE, NONE);
    vec_push(&tree->nodes, (struct tree_node){NONE, NONE, NONE, 0, false});
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct profile_cell *cell = &profile->cells.items[i];

        if (filter__keeps_process(filter, cell->process))
            tree->of_cell[i] =
                step(paths, paths__follow(paths, TREE_ROOT, cell->callers), cell->location, tree);
    }
    for (size_t i = 0; i < profile->calls.count; i++)
        if (filter__keeps_process(filter, profile->calls.items[i].process))
            tree->of_call[i] = paths__follow(paths, TREE_ROOT, profile->calls.items[i].node);
    paths__free(paths);
}

static void add_up(struct call_tree *tree)
{
    const struct profile *profile = tree->profile;
    size_t events = profile->events.count, size = tree->nodes.count * events;

    tree->self = xcalloc(size, sizeof(struct tally));
    tree->inclusive = xcalloc(size, sizeof(struct tally));
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct profile_cell *cell = &profile->cells.items[i];

        if (tree->of_cell[i] != NONE)
            tally__add_sums(&tree->self[tree->of_cell[i] * events + cell->event], cell);
    }
    for (size_t node = tree->nodes.count; node--;) {
        tallies__add(&tree->inclusive[node * events], &tree->self[node * events], events);
        if (node != TREE_ROOT)
            tallies__add(&tree->inclusive[tree->nodes.items[node].parent * events],
                         &tree->inclusive[node * events], events);
    }
}

struct call_tree *call_tree__new(const struct profile *profile, const struct filter *filter)
{
    struct call_tree *tree = xcalloc(1, sizeof(*tree));

    tree->profile = profile;
    tree->functions = functions__new(profile);
    functions__add_inlined(tree->functions);
    tree->of_cell = indexes__new(profile->cells.count);
    tree->of_call = indexes__new(profile->calls.count);
    add_nodes(tree, filter);
    add_up(tree);
    return tree;
}

void call_tree__free(struct call_tree *tree)
{
    if (!tree)
        return;
    functions__free(tree->functions);
    vec_free(&tree->nodes);
    free(tree->self);
    free(tree->inclusive);
    free(tree->of_cell);
    free(tree->of_call);
    free(tree);
}
