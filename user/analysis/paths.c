#include "analysis/paths.h"

#include "util/indexes.h"

struct paths {
    const struct profile *profile;
    path_step_fn *step;
    void *context;
    struct keyset *items;
    struct keyset *followed; /* pairs of root and node */
    u32_vec results;         /* for each of those */
    u32_vec pending;
};

struct paths *paths__new(const struct profile *profile, path_step_fn *step, void *context)
{
    struct paths *paths = xcalloc(1, sizeof(*paths));

    paths->profile = profile;
    paths->step = step;
    paths->context = context;
    paths->items = keyset__new(sizeof(struct path));
    paths->followed = keyset__new(2 * sizeof(u32));
    return paths;
}

void paths__free(struct paths *paths)
{
    if (!paths)
        return;
    keyset__free(paths->items);
    keyset__free(paths->followed);
    vec_free(&paths->results);
    vec_free(&paths->pending);
    free(paths);
}

u32 paths__child(struct paths *paths, u32 parent, u32 label)
{
    return keyset__add(paths->items, &(struct path){parent, label}, NULL);
}

u32 paths__follow(struct paths *paths, u32 root, u32 node)
{
    const struct profile_node *nodes = paths->profile->nodes.items;
    u32 path = root;

    for (; node != NONE; node = nodes[node].parent) {
        u32 known = keyset__find(paths->followed, (u32[]){root, node});

        if (known != NONE) {
            path = paths->results.items[known];
            break;
        }
        vec_push(&paths->pending, node);
    }
    while (paths->pending.count) {
        node = paths->pending.items[--paths->pending.count];
        path = paths->step(paths, path, nodes[node].location, paths->context);
        keyset__add(paths->followed, (u32[]){root, node}, NULL);
        vec_push(&paths->results, path);
    }
    return path;
}

const struct path *paths__items(const struct paths *paths, size_t *count)
{
    *count = keyset__count(paths->items);
    return *count ? keyset__key(paths->items, 0) : NULL;
}

/* Walks one root's tree depth first. `open` counts each label on the way down to where it is. */
static void mark_below(const struct path *items, const struct chains *children, u32 root, u32 *open,
                       bool *outermost)
{
    for (u32 path = children->first[root]; path != NONE;) {
        outermost[path] = !open[items[path].label]++;
        if (children->first[path] != NONE) {
            path = children->first[path];
            continue;
        }
        for (; path != root; path = items[path].parent) {
            open[items[path].label]--;
            if (children->next[path] != NONE)
                break;
        }
        path = children->next[path];
    }
}

bool *paths__outermost(const struct path *items, size_t count)
{
    struct chains children = chains__new(count, count);
    bool *outermost = xcalloc(count, sizeof(*outermost));
    size_t labels = 0;
    u32 *open;

    for (u32 path = 0; path < count; path++) {
        if (items[path].parent == NONE)
            continue;
        chains__add(&children, items[path].parent, path);
        labels = max_u64(labels, (u64)items[path].label + 1);
    }
    open = xcalloc(labels, sizeof(*open));
    for (u32 path = 0; path < count; path++)
        if (items[path].parent == NONE)
            mark_below(items, &children, path, open, outermost);
    free(open);
    chains__free(&children);
    return outermost;
}
