#include "collect/tracker.h"

#include "collect/kernel_code.h"
#include "collect/unwinder.h"

struct tracker {
    struct tracker_options options;
    struct window_sources sources;
    struct tables *tables;
    struct unwinder *unwinder; /* or NULL */
    struct window *window;
    u32_vec wanted; /* pids that were sampled without unwind tables */
    u64 forks;
    struct kernel_code kernel_code;
};

static void forget_file(void *context, struct mapped_file *file)
{
    struct tracker *tracker = context;

    if (tracker->unwinder)
        unwinder__forget_file(tracker->unwinder, file);
}

static void forget_space(void *context, struct space *space)
{
    struct tracker *tracker = context;

    if (tracker->unwinder)
        unwinder__forget_space(tracker->unwinder, space);
}

static void want_unwinding(void *context, u32 pid)
{
    vec_push(&((struct tracker *)context)->wanted, pid);
}

int tracker__new(const struct tracker_options *options, struct tracker **out, struct error *error)
{
    struct tracker *tracker = xcalloc(1, sizeof(*tracker));
    struct window_sources *sources = &tracker->sources;
    int result = tables__new(options->maps, want_unwinding, tracker, &tracker->tables, error);

    *out = result ? NULL : tracker;
    if (result) {
        free(tracker);
        return result;
    }
    tracker->options = *options;
    sources->files = files__new(options->max_open_files, forget_file, tracker);
    sources->spaces = spaces__new(sources->files, forget_space, tracker);
    sources->cgroups = options->cgroups;
    sources->kernel = options->kernel;
    sources->naming = options->naming;
    if (options->maps->sizes.dwarf) {
        tracker->unwinder = unwinder__new(options->maps, sources->files);
        sources->unwind_version = unwinder__version(tracker->unwinder);
    }
    if (options->samples_kernel)
        kernel_code__note_loaded(&tracker->kernel_code, sources->kernel);
    tracker->window = window__new(sources);
    return 0;
}

void tracker__free(struct tracker *tracker)
{
    if (!tracker)
        return;
    window__free(tracker->window);
    unwinder__free(tracker->unwinder);
    spaces__free(tracker->sources.spaces);
    files__free(tracker->sources.files);
    tables__free(tracker->tables);
    kernel_code__clear(&tracker->kernel_code);
    vec_free(&tracker->wanted);
    free(tracker);
}

struct spaces *tracker__spaces(const struct tracker *tracker)
{
    return tracker->sources.spaces;
}

struct files *tracker__files(const struct tracker *tracker)
{
    return tracker->sources.files;
}

struct tables *tracker__tables(const struct tracker *tracker)
{
    return tracker->tables;
}

struct profile *tracker__profile(const struct tracker *tracker)
{
    return window__profile(tracker->window);
}

u64 tracker__forks(const struct tracker *tracker)
{
    return tracker->forks;
}

/* The kernel ends a task's events, as if it had exited, when an exec changes its privileges. */
static void check_privileged_exec(struct tracker *tracker, u32 pid)
{
    const struct space *space = spaces__find(tracker->sources.spaces, pid, UINT64_MAX);

    if (tracker->options.follows_tasks && space && space->from_exec && !space->mappings.count)
        profile__notice(tracker__profile(tracker),
                        "a process ran a set-user-ID or set-group-ID program, which ends its "
                        "events; record with -a or -G to include such programs");
}

static void on_record(void *context, const struct side_record *record)
{
    struct tracker *tracker = context;

    spaces__apply(tracker->sources.spaces, record);
    tracker->forks += record->kind == SIDE_FORK;
    if (record->kind == SIDE_KERNEL_CODE)
        kernel_names__note_code(tracker->sources.kernel, record->mapping.start,
                                record->mapping.end - record->mapping.start, record->mapping.path);
    if (record->kind == SIDE_EXIT) {
        check_privileged_exec(tracker, record->pid);
        tracker->options.on_thread_exit(tracker->options.context, record->tid);
    }
}

static void publish(void *context, struct space *space)
{
    struct tracker *tracker = context;

    if (tracker->unwinder && !space->is_dormant)
        unwinder__publish(tracker->unwinder, space, tracker__profile(tracker));
}

static void update_unwinder(struct tracker *tracker)
{
    spaces__take_changed(tracker->sources.spaces, publish, tracker);
    vec_for_each (pid, &tracker->wanted) {
        struct space *space = spaces__find(tracker->sources.spaces, *pid, UINT64_MAX);

        if (space && space->is_dormant) {
            space->is_dormant = false;
            publish(tracker, space);
        }
    }
    tracker->wanted.count = 0;
}

static void add_table(void *context, const struct table_view *table)
{
    window__add_table(context, table);
}

/* Tables are closed first, so the side band then holds every mapping that their samples ran in. */
static int read_tables(struct tracker *tracker, bool even_in_use, struct error *error)
{
    int result = tables__close(tracker->tables, even_in_use, error);

    if (!sideband__read(tracker->options.sideband, on_record, tracker))
        spaces__read_all_again(tracker->sources.spaces);
    tables__read(tracker->tables, add_table, tracker->window);
    return result;
}

int tracker__catch_up(struct tracker *tracker, struct error *error)
{
    int result;

    tables__take_wakeups(tracker->tables);
    result = read_tables(tracker, false, error);
    update_unwinder(tracker);
    return result;
}

int tracker__drain(struct tracker *tracker, struct error *error)
{
    int result;

    spaces__mark(tracker->sources.spaces);
    if (tracker->unwinder)
        unwinder__mark(tracker->unwinder);
    result = read_tables(tracker, false, error);
    if (!result)
        result = read_tables(tracker, true, error);
    if (result)
        return result;
    spaces__sweep(tracker->sources.spaces);
    files__sweep(tracker->sources.files,
                 tracker->unwinder && unwinder__take_pressure(tracker->unwinder));
    if (tracker->unwinder)
        unwinder__sweep(tracker->unwinder);
    return 0;
}

struct profile *tracker__next_window(struct tracker *tracker)
{
    struct profile *profile;

    if (window__has_kernel_samples(tracker->window))
        kernel_code__note_loaded(&tracker->kernel_code, tracker->sources.kernel);
    profile = window__finish(tracker->window);
    tracker->window = window__new(&tracker->sources);
    files__sweep(tracker->sources.files, true);
    cgroups__forget(tracker->sources.cgroups);
    return profile;
}
