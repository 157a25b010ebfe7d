#include "collect/spaces.h"

#include <signal.h>

#include "collect/proc_maps.h"

struct spaces {
    struct files *files;
    space_fn *forget;
    void *context;
    struct keyset *pids;
    VEC(struct space *) latest; /* by the pid's number */
    u32_vec changed;            /* pids */
    u64 now;                    /* the time of the latest record */
    u64 marked;
};

struct proc_reader {
    struct spaces *spaces;
    struct space *space;
    u32 pid, tid;
};

struct spaces *spaces__new(struct files *files, space_fn *forget, void *context)
{
    struct spaces *spaces = xcalloc(1, sizeof(*spaces));

    *spaces = (struct spaces){
        .files = files, .forget = forget, .context = context, .pids = keyset__new(sizeof(u32))};
    return spaces;
}

static void free_chain(struct spaces *spaces, struct space *space)
{
    while (space) {
        struct space *earlier = space->earlier;

        if (spaces->forget)
            spaces->forget(spaces->context, space);
        space__free(space);
        space = earlier;
    }
}

void spaces__free(struct spaces *spaces)
{
    if (!spaces)
        return;
    spaces->forget = NULL;
    vec_for_each (space, &spaces->latest)
        free_chain(spaces, *space);
    vec_free(&spaces->latest);
    vec_free(&spaces->changed);
    keyset__free(spaces->pids);
    free(spaces);
}

struct space *spaces__find(const struct spaces *spaces, u32 pid, u64 time)
{
    u32 index = keyset__find(spaces->pids, &pid);
    struct space *space = index == NONE ? NULL : spaces->latest.items[index];

    while (space && space->since > time)
        space = space->earlier;
    return space;
}

static struct space *latest(const struct spaces *spaces, u32 pid)
{
    return spaces__find(spaces, pid, UINT64_MAX);
}

static void note_change(struct spaces *spaces, struct space *space)
{
    if (!space->is_changed)
        vec_push(&spaces->changed, space->pid);
    space->is_changed = true;
}

static struct space *begin_space(struct spaces *spaces, u32 pid, u64 since,
                                 const struct space *parent)
{
    struct space *space = space__new(pid, since, parent);
    u32 index = keyset__add(spaces->pids, &pid, NULL);

    vec_resize(&spaces->latest, keyset__count(spaces->pids));
    space->earlier = spaces->latest.items[index];
    space->parent = space->earlier ? space->earlier->parent : 0;
    spaces->latest.items[index] = space;
    note_change(spaces, space);
    return space;
}

/* `time` is 0 for a mapping from /proc, which has been there as long as the space. */
static void add_mapping(struct spaces *spaces, struct space *space, u32 tid,
                        const struct side_mapping *mapping, u64 time)
{
    struct file_request request = {.mapping = mapping, .time = time, .tids = {tid, space->parent}};
    const struct space *parent = latest(spaces, space->parent), *ancestor = parent;
    struct mapped_file *file;

    for (size_t i = 2; i < LOCATE_RELATIVES && ancestor; i++) {
        request.tids[i] = ancestor->parent;
        ancestor = latest(spaces, ancestor->parent);
    }
    file = files__get(spaces->files, request);
    if (!file)
        space__generated(space, parent);
    if (space__map(space, (struct mapping){
                              .start = mapping->start,
                              .end = mapping->end,
                              .offset = *mapping->path == '[' ? 0 : mapping->offset,
                              .since = time,
                              .file = file,
                          }))
        note_change(spaces, space);
}

void spaces__apply(struct spaces *spaces, const struct side_record *record)
{
    struct space *space = latest(spaces, record->pid);

    spaces->now = max_u64(spaces->now, record->time);
    if (!record->pid)
        return;
    if (record->kind == SIDE_FORK && record->pid == record->tid) {
        space = begin_space(spaces, record->pid, record->time, latest(spaces, record->parent));
        space->parent = record->parent;
    } else if (record->kind == SIDE_EXEC) {
        begin_space(spaces, record->pid, record->time, NULL)->from_exec = true;
    } else if (record->kind == SIDE_EXIT && space) {
        space->may_be_over = true;
    } else if (record->kind == SIDE_MAP) {
        if (!space)
            space = spaces__read_proc(spaces, record->pid);
        if (!space)
            space = begin_space(spaces, record->pid, 0, NULL);
        add_mapping(spaces, space, record->tid, &record->mapping, record->time);
    }
}

static void add_proc_mapping(void *context, const struct proc_mapping *line)
{
    struct proc_reader *reader = context;
    struct side_mapping mapping = {line->start, line->end,    line->offset, line->path,
                                   "",          line->device, line->inode};

    if (!line->executable)
        return;
    if (!reader->space) {
        u32 pid = reader->pid;

        reader->space = begin_space(reader->spaces, pid,
                                    latest(reader->spaces, pid) ? reader->spaces->now : 0, NULL);
        reader->space->may_be_over = true; /* its exit may have gone unreported */
    }
    add_mapping(reader->spaces, reader->space, reader->tid, &mapping, 0);
}

struct space *spaces__read_proc(struct spaces *spaces, u32 pid)
{
    struct proc_reader reader = {.spaces = spaces, .pid = pid, .tid = pid};
    u32_vec threads = {0};

    /* A process whose first thread has exited shows its mappings only under the others. */
    if (proc_maps__read(pid, add_proc_mapping, &reader) == 0 && !reader.space)
        proc__list_threads(pid, &threads);
    for (size_t i = 0; i < threads.count && !reader.space; i++) {
        reader.tid = threads.items[i];
        if (reader.tid != pid)
            proc_maps__read(reader.tid, add_proc_mapping, &reader);
    }
    vec_free(&threads);
    return reader.space;
}

void spaces__read_all_again(struct spaces *spaces)
{
    for (size_t i = 0; i < spaces->latest.count; i++) {
        struct space *old = spaces->latest.items[i], *fresh;

        old->may_be_over = true;
        fresh = spaces__read_proc(spaces, old->pid);
        if (fresh)
            fresh->is_dormant = old->is_dormant;
    }
}

void spaces__take_changed(struct spaces *spaces, space_fn *visit, void *context)
{
    vec_for_each (pid, &spaces->changed) {
        struct space *space = latest(spaces, *pid);

        if (space && space->is_changed) {
            space->is_changed = false;
            visit(context, space);
        }
    }
    spaces->changed.count = 0;
}

void spaces__mark(struct spaces *spaces)
{
    spaces->marked = spaces->now;
    /* Asking the kernel is right whatever order threads exit in, and whatever records were lost. */
    vec_for_each (space, &spaces->latest)
        if ((*space)->may_be_over && kill((*space)->pid, 0) != 0 && errno == ESRCH)
            (*space)->is_over = true;
}

void spaces__sweep(struct spaces *spaces)
{
    size_t kept = 0;

    vec_for_each (slot, &spaces->latest) {
        struct space *space = *slot;

        if (space->is_over) {
            free_chain(spaces, space);
            continue;
        }
        spaces->latest.items[kept++] = space;
        while (space->earlier && space->since > spaces->marked)
            space = space->earlier;
        free_chain(spaces, space->earlier);
        space->earlier = NULL;
        space__forget_past(space, spaces->marked);
    }
    if (kept == spaces->latest.count)
        return;
    spaces->latest.count = kept;
    keyset__free(spaces->pids);
    spaces->pids = keyset__new(sizeof(u32));
    vec_for_each (space, &spaces->latest)
        keyset__add(spaces->pids, &(*space)->pid, NULL);
}

u32 spaces__count(const struct spaces *spaces)
{
    return spaces->latest.count;
}

u32 spaces__count_running(const struct spaces *spaces)
{
    u32 count = 0;

    vec_for_each (space, &spaces->latest)
        count += !(*space)->may_be_over;
    return count;
}
