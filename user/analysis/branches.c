#include "analysis/branches.h"

#include "analysis/paths.h"
#include "analysis/sums.h"
#include "util/indexes.h"

/* A node of the call tree that belongs to a branch, and the node whose samples it carries. */
struct member {
    u32 function, node, origin;
};

typedef VEC(struct member) member_vec;

/* A branch that is not listed yet. */
struct bud {
    member_vec members;
    struct tally *tallies; /* `through`, then `self` */
    struct tree_place place;
};

struct branches {
    const struct rows *rows;
    size_t events;
    double limit;
    struct call_tree *tree;
    struct chains children, of_function; /* of the tree's nodes */
    bool *outermost;
    struct tally *own; /* of each node; NULL if the rows have children */

    VEC(struct branch) list;
    VEC(struct tally) tallies; /* as in a bud, for each branch */
    VEC(struct bud) buds;      /* the next is at the end */
    bool upward;
};

/* The function as the rows number it. */
static u32 function_of(const struct branches *branches, const struct tree_node *node)
{
    if (node->inlined || branches->rows->query.inlined)
        return functions__at(branches->rows->functions, node->location, node->level);
    return functions__holding(branches->rows->functions, node->location);
}

static void index_tree(struct branches *branches)
{
    size_t count = branches->tree->nodes.count;
    struct path *paths = xcalloc(count, sizeof(*paths));

    branches->children = chains__new(count, count);
    branches->of_function = chains__new(branches->rows->functions->list.count, count);
    paths[TREE_ROOT].parent = NONE;
    for (size_t i = count - 1; i > TREE_ROOT; i--) {
        const struct tree_node *node = &branches->tree->nodes.items[i];

        paths[i] = (struct path){node->parent, function_of(branches, node)};
        chains__add(&branches->children, node->parent, i);
        chains__add(&branches->of_function, paths[i].label, i);
    }
    branches->outermost = paths__outermost(paths, count);
    free(paths);
}

/* Without --inline, what is inlined into a function is part of its own samples. */
static struct tally *own_samples(const struct branches *branches)
{
    const struct call_tree *tree = branches->tree;
    size_t events = branches->events;
    struct tally *own = xmemdup(tree->self, tree->nodes.count * events * sizeof(*own));

    for (size_t i = tree->nodes.count; !branches->rows->query.inlined && i--;)
        if (tree->nodes.items[i].inlined)
            tallies__add(&own[tree->nodes.items[i].parent * events], &own[i * events], events);
    return own;
}

struct branches *branches__new(const struct rows *rows, double limit)
{
    struct branches *branches = xcalloc(1, sizeof(*branches));

    functions__add_inlined(rows->functions);
    branches->rows = rows;
    branches->events = rows->profile->events.count;
    branches->limit = limit;
    branches->tree = call_tree__new(rows->profile, rows->query.filter);
    index_tree(branches);
    if (!rows->query.children)
        branches->own = own_samples(branches);
    return branches;
}

void branches__free(struct branches *branches)
{
    if (!branches)
        return;
    call_tree__free(branches->tree);
    chains__free(&branches->children);
    chains__free(&branches->of_function);
    free(branches->outermost);
    free(branches->own);
    vec_free(&branches->list);
    vec_free(&branches->tallies);
    vec_free(&branches->buds);
    free(branches);
}

static void add_member(const struct branches *branches, member_vec *members, u32 node, u32 origin)
{
    u32 function = function_of(branches, &branches->tree->nodes.items[node]);

    vec_push(members, (struct member){function, node, origin});
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->node, b->node);
}

/* The nodes one step beyond `members`, sorted by function. */
static member_vec members_beyond(const struct branches *branches, const member_vec *members)
{
    const struct chains *children = &branches->children;
    member_vec next = {0};

    vec_for_each (member, members) {
        u32 parent = branches->tree->nodes.items[member->node].parent;

        if (!branches->upward)
            for (u32 i = children->first[member->node]; i != NONE; i = children->next[i])
                add_member(branches, &next, i, i);
        else if (parent != TREE_ROOT)
            add_member(branches, &next, parent, member->origin);
    }
    vec_sort(&next, compare_members);
    return next;
}

static void bud__add(struct bud *bud, const struct branches *branches, const struct member *member)
{
    size_t events = branches->events, at = member->origin * events;
    bool own_only = branches->upward && branches->own;

    vec_push(&bud->members, *member);
    tallies__add(bud->tallies, own_only ? &branches->own[at] : &branches->tree->inclusive[at],
                 events);
    if (!branches->upward)
        tallies__add(bud->tallies + events, &branches->tree->self[at], events);
}

static void bud__release(struct bud *bud)
{
    vec_free(&bud->members);
    free(bud->tallies);
}

static bool is_worth_listing(const struct branches *branches, const struct bud *bud)
{
    const struct rows *rows = branches->rows;

    vec_for_each (event, rows->query.events)
        if (bud->tallies[*event].samples &&
            tally__percent(&bud->tallies[*event], &rows->totals[*event],
                           rows->query.percent_type) >= branches->limit)
            return true;
    return false;
}

/* Lighter ones first, since buds are taken from the end. */
static int compare_buds(const void *left, const void *right, void *context)
{
    const struct branches *branches = context;
    const struct bud *a = left, *b = right;

    vec_for_each (event, branches->rows->query.events)
        if (a->tallies[*event].total != b->tallies[*event].total)
            return COMPARE(a->tallies[*event].total, b->tallies[*event].total);
    return COMPARE(b->members.items[0].function, a->members.items[0].function);
}

/* Adds a bud for each function one step beyond `members`. */
static void sprout(struct branches *branches, const member_vec *members, u32 depth)
{
    member_vec next = members_beyond(branches, members);
    size_t start = branches->buds.count;

    for (size_t i = 0; i < next.count;) {
        struct bud bud = {.tallies = xcalloc(2 * branches->events, sizeof(struct tally)),
                          .place.depth = depth};
        u32 function = next.items[i].function;

        while (i < next.count && next.items[i].function == function)
            bud__add(&bud, branches, &next.items[i++]);
        if (is_worth_listing(branches, &bud))
            vec_push(&branches->buds, bud);
        else
            bud__release(&bud);
    }
    vec_free(&next);
    if (branches->buds.count == start)
        return;
    qsort_r(branches->buds.items + start, branches->buds.count - start, sizeof(struct bud),
            compare_buds, branches);
    branches->buds.items[start].place.last = true;
    vec_last(&branches->buds)->place.first = true;
}

/* Lists all that lies beyond `members`, and releases them. */
static void grow(struct branches *branches, member_vec *members, u32 depth, bool upward)
{
    branches->upward = upward;
    sprout(branches, members, depth);
    vec_free(members);
    while (branches->buds.count) {
        struct bud bud = branches->buds.items[--branches->buds.count];
        const struct tree_node *node = &branches->tree->nodes.items[bud.members.items[0].node];
        struct row row = {node->location, NONE, bud.members.items[0].function, node->level,
                          branches->list.count};

        vec_push(&branches->list, (struct branch){row, bud.place, node->inlined});
        for (size_t i = 0; i < 2 * branches->events; i++)
            vec_push(&branches->tallies, bud.tallies[i]);
        sprout(branches, &bud.members, bud.place.depth + 1);
        bud__release(&bud);
    }
}

void branches__add_whole_tree(struct branches *branches)
{
    member_vec root = {0};

    vec_push(&root, (struct member){NONE, TREE_ROOT, TREE_ROOT});
    grow(branches, &root, 0, false);
}

static void grow_from(struct branches *branches, u32 function, bool upward)
{
    const struct chains *nodes = &branches->of_function;
    member_vec members = {0};

    /* Own samples are at one level of a recursion only, so all levels count. */
    for (u32 i = nodes->first[function]; i != NONE; i = nodes->next[i])
        if (branches->outermost[i] || (upward && branches->own))
            add_member(branches, &members, i, i);
    grow(branches, &members, 1, upward);
}

void branches__add_callers(struct branches *branches, const struct row *row)
{
    grow_from(branches, row->function, true);
}

void branches__add_callees(struct branches *branches, const struct row *row)
{
    grow_from(branches, row->function, false);
}

size_t branches__count(const struct branches *branches)
{
    return branches->list.count;
}

const struct branch *branches__at(const struct branches *branches, size_t index)
{
    return &branches->list.items[index];
}

const struct tally *branches__through(const struct branches *branches, size_t index)
{
    return &branches->tallies.items[2 * index * branches->events];
}

const struct tally *branches__self(const struct branches *branches, size_t index)
{
    return branches__through(branches, index) + branches->events;
}
