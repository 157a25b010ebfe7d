#include "collect/calls_children.h"

#include <linux/kcmp.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/calls_events.h"
#include "collect/proc_maps.h"
#include "util/clock.h"
#include "util/format.h"

struct process {
    u32 pid, parent;
    bool has_code; /* of some file, now */
    bool probed;
    bool counted;
    bool ended; /* its main thread has */
    u64 since; /* when it got the code */
    probe_fd_vec fds;
};

struct calls_children {
    struct calls_probes *probes;
    const calls_file_vec *files;
    const u32_vec *numbers;
    struct task_events *events; /* or NULL, and then `failure` tells why */
    char *failure;
    struct keyset *pids; /* numbers `processes`; a later owner of a pid takes over its entry */
    VEC(struct process) processes;
    u32_vec waiting; /* processes that may need probes */
    bool *loaded;    /* for each file, whether any process has had it */
    bool lost_events;
    u32 replaced; /* a process in which another thread took the place of the main one, or 0 */
    u64 with_code, probed, longest_delay; /* of the children */
};

static struct process *find_process(struct calls_children *children, u32 pid)
{
    bool added;
    u32 number = keyset__add(children->pids, &pid, &added);

    if (added)
        vec_push(&children->processes, (struct process){.pid = pid});
    return &children->processes.items[number];
}

/* On an overlay, the device is not the one that stat gives, and the inode may not be either. */
static bool note_mapping(struct calls_children *children, u64 inode, const char *path)
{
    bool is_ours = false;

    for (size_t i = 0; i < children->files->count; i++) {
        const struct calls_file *file = &children->files->items[i];

        if (file->inode == inode || strcmp(file->path, path) == 0)
            is_ours = children->loaded[i] = true;
    }
    return is_ours;
}

static void note_root_mapping(void *context, const struct proc_mapping *mapping)
{
    struct calls_children *children = context;

    if (mapping->executable && note_mapping(children, mapping->inode, mapping->path))
        vec_last(&children->processes)->has_code = true;
}

struct calls_children *calls_children__new(struct calls_probes *probes, const calls_file_vec *files,
                                           const u32_vec *numbers, const u32_vec *pids)
{
    struct calls_children *children = xcalloc(1, sizeof(*children));
    struct error error;

    children->probes = probes;
    children->files = files;
    children->numbers = numbers;
    children->pids = keyset__new(sizeof(u32));
    children->loaded = xcalloc(files->count, sizeof(*children->loaded));
    if (task_events__new(pids, &children->events, &error))
        children->failure = xstrdup(error.message);
    vec_for_each (pid, pids) {
        find_process(children, *pid)->probed = true;
        proc_maps__read(*pid, note_root_mapping, children);
    }
    return children;
}

void calls_children__free(struct calls_children *children)
{
    if (!children)
        return;
    vec_for_each (process, &children->processes)
        calls_probes__retire(children->probes, &process->fds);
    task_events__free(children->events);
    keyset__free(children->pids);
    vec_free(&children->processes);
    vec_free(&children->waiting);
    free(children->loaded);
    free(children->failure);
    free(children);
}

int calls_children__fd(const struct calls_children *children)
{
    return children->events ? task_events__fd(children->events) : -1;
}

static void give_code(struct calls_children *children, struct process *process, u64 time)
{
    if (!process->has_code && !process->probed) {
        children->with_code += !process->counted;
        process->counted = true;
        process->since = time;
        vec_push(&children->waiting, process->pid);
    }
    process->has_code = true;
}

static void on_event(void *context, const struct task_event *event)
{
    struct calls_children *children = context;
    bool inherits = event->kind == TASK_FORKED && find_process(children, event->parent)->has_code;
    struct process *process = find_process(children, event->pid);

    switch (event->kind) {
    case TASK_FORKED:
        calls_probes__retire(children->probes, &process->fds);
        *process = (struct process){.pid = event->pid, .parent = event->parent};
        if (inherits)
            give_code(children, process, event->time);
        break;
    case TASK_EXECUTED:
        process->has_code = false;
        if (process->ended)
            children->replaced = process->pid;
        break;
    case TASK_MAPPED:
        if (note_mapping(children, event->inode, event->path))
            give_code(children, process, event->time);
        break;
    case TASK_ENDED:
        calls_probes__retire(children->probes, &process->fds);
        process->probed = process->ended = true;
        break;
    case TASK_EVENTS_LOST:
        children->lost_events = true;
        break;
    }
}

/* Until a vfork child runs its own program, its probes would fire in its parent too. */
static bool shares_memory_with_parent(const struct process *process)
{
    return syscall(SYS_kcmp, process->pid, process->parent, KCMP_VM, 0, 0) == 0;
}

static void probe(struct calls_children *children, struct process *process)
{
    struct error error;
    int result = 0;

    if (process->probed || !process->has_code || shares_memory_with_parent(process))
        return;
    process->probed = true;
    for (size_t i = 0; i < children->numbers->count && !result; i++)
        result = calls_probes__attach(children->probes, children->numbers->items[i], process->pid,
                                      &process->fds, &error);
    if (result) {
        calls_probes__retire(children->probes, &process->fds);
        return;
    }
    children->probed++;
    children->longest_delay = max_u64(children->longest_delay, clock__monotonic() - process->since);
}

void calls_children__follow(struct calls_children *children)
{
    if (children->events)
        task_events__read(children->events, on_event, children);
    vec_for_each (pid, &children->waiting)
        probe(children, find_process(children, *pid));
    children->waiting.count = 0;
}

#define CURE "; -a with --binary sees every process from its start"

void calls_children__add_notices(struct calls_children *children, struct profile *profile)
{
    u64 missed;

    if (!children->events) {
        profile__notice(profile, "child processes were not timed: %s", children->failure);
        return;
    }
    task_events__read(children->events, on_event, children);
    missed = children->with_code - children->probed;
    if (children->probed)
        profile__notice(profile,
                        "%s child process%s probed up to %s after starting, so any earlier calls "
                        "are missing" CURE,
                        format__count(children->probed).text,
                        children->probed == 1 ? " was" : "es were",
                        format__duration(children->longest_delay).text);
    if (missed)
        profile__notice(profile,
                        "%s child process%s could not be probed in time, so any calls made there "
                        "are missing" CURE,
                        format__count(missed).text, missed == 1 ? "" : "es");
    if (children->replaced)
        profile__notice(profile,
                        "process %u lost its probes when a thread other than the main one called "
                        "exec" CURE,
                        children->replaced);
    if (children->lost_events)
        profile__notice(profile, "some child processes may have gone unseen" CURE);
    for (size_t i = 0; i < children->files->count && !children->lost_events; i++)
        if (!children->loaded[i])
            profile__notice(profile, "the target never loaded %s; check the path given to --binary",
                            children->files->items[i].path);
}
