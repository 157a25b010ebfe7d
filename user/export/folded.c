/* Folded stacks: a line for each, as "comm;outer;inner total". */
#include <string.h>

#include "analysis/call_tree.h"
#include "export/format.h"
#include "util/saturate.h"
#include "util/text.h"

struct stack_key {
    string_id comm;
    u32 node; /* in the call tree */
};

struct line {
    char *stack;
    u64 weight;
};

struct folder {
    const struct profile *profile;
    struct call_tree *tree;
    struct names *names;
    struct keyset *stacks;
    VEC(struct line) lines; /* by stack */
    string_vec words;       /* by tree node, once it has been needed */
};

/* A semicolon would start a frame, and a last word of digits would pass for a count. */
static char *as_frame(const char *name)
{
    char *word = text__printable(*name ? name : UNKNOWN_NAME), *space = strrchr(word, ' ');

    for (char *at = word; (at = strchr(at, ';'));)
        *at = ':';
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return word;
}

static const char *word_of(struct folder *folder, u32 index)
{
    const struct tree_node *node = &folder->tree->nodes.items[index];
    char **word = &folder->words.items[index];

    if (!*word)
        *word = as_frame(names__level(folder->names, node->location, node->level));
    return *word;
}

static char *spell_stack(struct folder *folder, const struct stack_key *key)
{
    const struct tree_node *nodes = folder->tree->nodes.items;
    char *text = as_frame(profile__string(folder->profile, key->comm));
    size_t end = strlen(text);

    for (u32 node = key->node; node != TREE_ROOT; node = nodes[node].parent)
        end += 1 + strlen(word_of(folder, node));
    text = xreallocarray(text, end + 1, 1);
    text[end] = '\0';
    for (u32 node = key->node; node != TREE_ROOT; node = nodes[node].parent) {
        const char *word = word_of(folder, node);
        size_t length = strlen(word);

        end -= length;
        memmove(text + end, word, length);
        text[--end] = ';';
    }
    return text;
}

static void add_weight(struct folder *folder, u32 process, u32 node, u64 weight)
{
    struct stack_key key = {folder->profile->processes.items[process].comm, node};
    struct line *line;
    bool added;
    u32 number;

    if (!weight)
        return;
    number = keyset__add(folder->stacks, &key, &added);
    vec_resize(&folder->lines, keyset__count(folder->stacks));
    line = &folder->lines.items[number];
    if (added)
        line->stack = spell_stack(folder, &key);
    line->weight = saturating_add(line->weight, weight);
}

static void gather(struct folder *folder, u32 event)
{
    const struct profile *profile = folder->profile;

    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct profile_cell *cell = &profile->cells.items[i];

        if (cell->event == event)
            add_weight(folder, cell->process, folder->tree->of_cell[i], cell->total);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct profile_call *call = &profile->calls.items[i];

        add_weight(folder, call->process, folder->tree->of_call[i],
                   call->stats.self.sum > UINT64_MAX ? UINT64_MAX : (u64)call->stats.self.sum);
    }
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->stack, ((const struct line *)right)->stack);
}

static int write_stacks(struct export_job *job, FILE *out, struct error *error)
{
    struct folder folder = {
        .profile = job->profile,
        .tree = call_tree__new(job->profile, NULL),
        .names = names__new(job->profile),
        .stacks = keyset__new(sizeof(struct stack_key)),
    };

    (void)error;
    vec_resize(&folder.words, folder.tree->nodes.count);
    gather(&folder, job->event);
    vec_sort(&folder.lines, compare_lines);
    vec_for_each (line, &folder.lines) {
        /* Different functions can have one name. */
        if (line != vec_last(&folder.lines) && compare_lines(line, line + 1) == 0)
            line[1].weight = saturating_add(line[1].weight, line->weight);
        else
            fprintf(out, "%s %" PRIu64 "\n", line->stack, line->weight);
        free(line->stack);
    }
    vec_free(&folder.lines);
    string_vec__free(&folder.words);
    keyset__free(folder.stacks);
    names__free(folder.names);
    call_tree__free(folder.tree);
    return 0;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    (void)job, (void)binary;
    return xasprintf("flamegraph.pl %s >%s.svg", file, file);
}

const struct export_format folded_format = {
    .write = write_stacks,
    .next_command = next_command,
};
