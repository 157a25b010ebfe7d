#include "export/source_tree.h"

#include <string.h>

#include "util/indexes.h"
#include "util/saturate.h"
#include "util/text.h"

struct node_key {
    u32 parent; /* NONE for a function that stands alone */
    u32 name;
    struct source_key key;
};

struct position_key {
    u32 node;
    u32 function; /* in the binary's, which keeps clones apart until the rule has been applied */
    struct source_key key;
};

/* A node before the tree is put in order. */
struct draft {
    struct node_key id;
    const char *name;
    u32 number; /* in `node_keys`; a parent's is lower than its children's */
    u32 size;   /* nodes in its subtree, itself included */
    u64 total, entry;
};

struct grower {
    const struct binary *binary;
    const struct source_tree_options *options;
    struct source_tree tree;
    struct keyset *node_keys, *position_keys;
    VEC(struct draft) drafts;
    VEC(struct tally) tallies; /* by position */
    u32 *roots;                /* by function: its node, or NONE while it has no samples */
};

static u32 add_node(struct grower *grower, u32 parent, struct source_key key, const char *name)
{
    char *source_name =
        xstrndup(name, source_keys__name_length(name, grower->options->clone_style));
    struct node_key id = {parent, keyset__add(grower->tree.names, source_name, NULL), key};
    bool added;
    u32 number = keyset__add(grower->node_keys, &id, &added);

    if (added)
        vec_push(&grower->drafts,
                 (struct draft){id, keyset__key(grower->tree.names, id.name), number, .size = 1});
    free(source_name);
    return number;
}

/* g++ declares a constructor as C4, which is the name of no code, and compiles it as C1 or C2. */
static bool is_variant_of(const char *symbol, const char *declared)
{
    size_t at = 0;

    while (declared[at] && declared[at] == symbol[at])
        at++;
    return at && strchr("CD", declared[at - 1]) && declared[at] == '4' && symbol[at] &&
           text__starts_with(symbol + at + 1, declared + at + 1);
}

/*
 * The debug info has the name that the compiler knows, where the symbol may be an alias. But g++'s
 * statics, and its clones of constructors and destructors, have that name only in the symbol.
 */
static const char *function_name(const struct profile *profile,
                                 const struct profile_location *location)
{
    string_id outermost =
        profile->frames.items[location->first_frame + location->frame_count - 1].function;
    const char *symbol = profile__string(profile, profile->symbols.items[location->symbol].name);
    const char *declared = profile__string(profile, outermost);

    if (!*declared || (text__starts_with(symbol, "_Z") &&
                       (!text__starts_with(declared, "_Z") || is_variant_of(symbol, declared))))
        return symbol;
    return declared;
}

static struct discriminator discriminator_of(const struct grower *grower, u32 function, u32 raw)
{
    u32 family = grower->binary->functions.items[function].compiler.family;

    if ((family ?: grower->options->reader) == COMPILER_LLVM)
        return source_keys__unpack_llvm(raw);
    return (struct discriminator){.base = raw, .factor = 1};
}

/* False if the frame has no line, or none to count it from. */
static bool find_key(const struct grower *grower, u32 function, const struct profile_frame *frame,
                     struct source_key *key)
{
    key->offset = frame->line - frame->decl_line;
    key->discriminator = grower->options->no_discriminators
                             ? 0
                             : discriminator_of(grower, function, frame->discriminator).base;
    return frame->line && frame->decl_line;
}

/* The factor makes up for a maximum that sees one copy of unrolled code. A sum sees them all. */
static u32 duplication(const struct grower *grower, u32 function, const struct profile_frame *frame)
{
    if (grower->options->reader != COMPILER_LLVM || grower->options->rule == RULE_SUM)
        return 1;
    return discriminator_of(grower, function, frame->discriminator).factor;
}

static void add_address(struct grower *grower, const struct profile *profile,
                        const struct profile_location *location, u32 function,
                        const struct tally *count)
{
    const struct profile_frame *innermost = &profile->frames.items[location->first_frame];
    const struct profile_frame *frame = innermost + location->frame_count - 1;
    struct position_key position = {.node = grower->roots[function], .function = function};
    u64 factor = duplication(grower, function, innermost);
    u32 number;

    while (find_key(grower, function, frame, &position.key) && frame > innermost &&
           frame[-1].function) {
        frame--;
        position.node = add_node(grower, position.node, position.key,
                                 profile__string(profile, frame->function));
    }
    grower->drafts.items[position.node].total += count->total * factor;
    if (!frame->decl_line)
        grower->tree.unplaced = saturating_add(grower->tree.unplaced, count->samples);
    if (frame > innermost || !frame->line || !frame->decl_line)
        return;
    number = keyset__add(grower->position_keys, &position, NULL);
    vec_resize(&grower->tallies, keyset__count(grower->position_keys));
    tally__add_address(&grower->tallies.items[number], count->samples, count->total * factor,
                       count->peak * factor);
}

static bool is_placeable(const struct profile *profile, const struct profile_location *location)
{
    return location->symbol != NONE && location->frame_count &&
           profile->frames.items[location->first_frame + location->frame_count - 1].decl_line &&
           *function_name(profile, location);
}

static void add_sampled(struct grower *grower)
{
    const struct binary *binary = grower->binary;
    const struct profile *profile = binary->profile;

    for (size_t i = 0; i < binary->addresses.count; i++) {
        const struct tally *count = binary__count(binary, i, grower->options->event);
        const struct profile_location *location =
            &profile->locations.items[binary->addresses.items[i].location];
        u32 function = compiled_functions__find(&binary->functions, location->address);

        if (!count->total)
            continue;
        if (function == NONE || !is_placeable(profile, location)) {
            grower->tree.unplaced = saturating_add(grower->tree.unplaced, count->samples);
            continue;
        }
        if (grower->roots[function] == NONE)
            grower->roots[function] =
                add_node(grower, NONE, (struct source_key){0}, function_name(profile, location));
        if (location->address == binary->functions.items[function].address)
            grower->drafts.items[grower->roots[function]].entry += count->total;
        add_address(grower, profile, location, function, count);
    }
}

static void add_unsampled(struct grower *grower, const struct profile *unsampled)
{
    vec_for_each (location, &unsampled->locations) {
        u32 function = compiled_functions__find(&grower->binary->functions, location->address);

        if (function != NONE && grower->roots[function] != NONE && location->frame_count)
            add_address(grower, unsampled, location, function, &(struct tally){0});
    }
}

/* Functions come first, hottest first. Then come calls, so that parents precede their children. */
static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;

    if (a->id.parent != b->id.parent)
        return COMPARE(a->id.parent + 1, b->id.parent + 1);
    if (a->id.parent == NONE)
        return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
    return COMPARE(source_key__number(a->id.key), source_key__number(b->id.key))
               ?: strcmp(a->name, b->name);
}

/* Fills the tree's nodes, and returns where each draft went in an array that the caller frees. */
static u32 *place_nodes(struct grower *grower)
{
    size_t count = grower->drafts.count;
    u32 *places = xcalloc(count, sizeof(*places)), *next_child = xcalloc(count, sizeof(*places));
    u32 next_root = 0;

    for (size_t i = count; i-- > 0;) {
        const struct draft *draft = &grower->drafts.items[i];

        if (draft->id.parent != NONE) {
            grower->drafts.items[draft->id.parent].size += draft->size;
            grower->drafts.items[draft->id.parent].total += draft->total;
        }
    }
    vec_sort(&grower->drafts, compare_drafts);
    vec_resize(&grower->tree.nodes, count);
    vec_for_each (draft, &grower->drafts) {
        u32 parent = draft->id.parent, *next = parent == NONE ? &next_root : &next_child[parent];
        struct source_node *nodes = grower->tree.nodes.items;

        places[draft->number] = *next;
        next_child[draft->number] = *next + 1;
        nodes[*next] = (struct source_node){draft->id.name, draft->id.key, .total = draft->total,
                                            .entry = draft->entry};
        if (parent != NONE) {
            nodes[*next].depth = nodes[places[parent]].depth + 1;
            nodes[places[parent]].child_count++;
        }
        *next += draft->size;
    }
    free(next_child);
    return places;
}

static int compare_positions(const void *left, const void *right)
{
    const struct source_position *a = left, *b = right;

    return COMPARE(a->node, b->node)
               ?: COMPARE(source_key__number(a->key), source_key__number(b->key));
}

static void place_positions(struct grower *grower, const u32 *places)
{
    struct source_tree *tree = &grower->tree;
    size_t count = 0;

    for (u32 i = 0; i < grower->tallies.count; i++) {
        const struct position_key *key = keyset__key(grower->position_keys, i);
        u64 value = tally__value(&grower->tallies.items[i], grower->options->rule);

        vec_push(&tree->positions, (struct source_position){places[key->node], key->key, value});
    }
    vec_sort(&tree->positions, compare_positions);
    vec_for_each (position, &tree->positions) {
        struct source_node *node = &tree->nodes.items[position->node];

        if (count && compare_positions(position, &tree->positions.items[count - 1]) == 0) {
            tree->positions.items[count - 1].count += position->count;
            continue;
        }
        if (!node->position_count++)
            node->first_position = count;
        tree->positions.items[count++] = *position;
    }
    tree->positions.count = count;
}

struct source_tree source_tree__build(const struct binary *binary,
                                      const struct source_tree_options *options)
{
    struct grower grower = {
        .binary = binary,
        .options = options,
        .tree.names = keyset__new(0),
        .node_keys = keyset__new(sizeof(struct node_key)),
        .position_keys = keyset__new(sizeof(struct position_key)),
        .roots = indexes__new(binary->functions.count),
    };
    u32 *places;

    vec_reserve(&grower.drafts, binary->functions.count);
    keyset__add(grower.tree.names, "", NULL);
    add_sampled(&grower);
    if (options->unsampled)
        add_unsampled(&grower, options->unsampled);
    places = place_nodes(&grower);
    place_positions(&grower, places);
    free(places);
    free(grower.roots);
    keyset__free(grower.node_keys);
    keyset__free(grower.position_keys);
    vec_free(&grower.drafts);
    vec_free(&grower.tallies);
    return grower.tree;
}

void source_tree__clear(struct source_tree *tree)
{
    keyset__free(tree->names);
    vec_free(&tree->nodes);
    vec_free(&tree->positions);
    *tree = (struct source_tree){0};
}
