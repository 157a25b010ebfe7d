/* LLVM's sample profile, as text. */
#include <string.h>

#include "export/source_profile.h"
#include "util/text.h"

/* The reader takes a line that starts with one of these for something other than a name. */
#define RESERVED_STARTS " !#[0123456789"

static void write_name(const char *name, FILE *out)
{
    char *printable = text__printable(name);

    fprintf(out, "%s%s", strchr(RESERVED_STARTS, *printable) ? "_" : "", printable);
    free(printable);
}

static void write_key(struct source_key key, u32 depth, FILE *out)
{
    fprintf(out, "%*s%u", (int)depth, "", key.offset);
    if (key.discriminator)
        fprintf(out, ".%u", key.discriminator);
    fputs(": ", out);
}

static int write_profile(struct export_job *job, FILE *out, struct error *error)
{
    struct source_tree_options dialect = {.reader = COMPILER_LLVM, .clone_style = CLONES_BY_SUFFIX};
    struct source_tree tree;
    int result = source_profile__build(job, dialect, &tree, error);

    if (result)
        return result;
    vec_for_each (node, &tree.nodes) {
        if (node->depth)
            write_key(node->key, node->depth, out);
        write_name(keyset__key(tree.names, node->name), out);
        /* The number of calls, which follows a function's total, takes branch records to know. */
        fprintf(out, ":%" PRIu64 "%s\n", node->total, node->depth ? "" : ":0");
        for (u32 i = 0; i < node->position_count; i++) {
            const struct source_position *at = &tree.positions.items[node->first_position + i];

            write_key(at->key, node->depth + 1, out);
            fprintf(out, "%" PRIu64 "\n", at->count);
        }
    }
    source_tree__clear(&tree);
    return 0;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    (void)job, (void)binary;
    return xasprintf("clang -O2 -g -fdebug-info-for-profiling -fprofile-sample-use=%s ...", file);
}

const struct export_format llvm_format = {
    .one_binary = true,
    .by_line = true,
    .prepare = source_profile__prepare,
    .write = write_profile,
    .next_command = next_command,
};
