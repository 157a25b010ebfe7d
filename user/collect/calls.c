#include "collect/calls.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/calls_children.h"
#include "collect/calls_cost.h"
#include "collect/calls_program.h"
#include "collect/proc_maps.h"
#include "collect/workload.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"
#include "util/log.h"
#include "util/rlimit.h"

#define TICK_MS 20
#define SLOW_REMOVAL_PROBES 20

/* A process that was named, or that has a thread that was. */
struct root {
    u32 pid;
    int pidfd;
    unsigned headless_ticks; /* in a row, at which its main thread was gone and another was not */
};

struct tracer {
    const struct tracer_options *options;
    struct workload *workload;
    u32_vec pids;
    VEC(struct root) roots;
    calls_file_vec files;
    u32_vec numbers; /* of the files, in `probes` */
    struct calls_probes *probes;
    probe_fd_vec fds;
    struct probe_costs costs;
    struct calls_children *children; /* or NULL, if the target has none to follow */
    struct calls_table *table;
    struct profile *profile;
    u64 start;
};

static bool has_program(u32 tid)
{
    char link[64], start;

    snprintf(link, sizeof(link), "/proc/%u/exe", tid);
    return readlink(link, &start, sizeof(start)) > 0;
}

/* The kernel finds the process of a probe through the thread that was its main one. */
static bool is_headless(u32 pid)
{
    u32_vec threads = {0};
    bool headless = false;

    if (has_program(pid))
        return false;
    proc__list_threads(pid, &threads);
    for (size_t i = 0; i < threads.count && !headless; i++)
        headless = threads.items[i] != pid && has_program(threads.items[i]);
    vec_free(&threads);
    return headless;
}

static int find_roots(struct tracer *tracer, struct error *error)
{
    const struct target *target = tracer->options->target;

    if (target->kind == TARGET_COMMAND)
        vec_push(&tracer->pids, workload__pid(tracer->workload));
    vec_for_each (id, &target->ids) {
        s64 pid = proc__status_number(*id, "Tgid");

        if (pid <= 0)
            return error__set(error, ESRCH, "there is no %s %u",
                              target->kind == TARGET_THREADS ? "thread" : "process", *id);
        if (is_headless(pid))
            return error__set(error, ESRCH,
                              "the main thread of process %u has ended, and uprobes need it; "
                              "use -a with --binary",
                              (u32)pid);
        vec_push(&tracer->pids, pid);
    }
    u32_vec__sort(&tracer->pids);
    vec_for_each (pid, &tracer->pids) {
        vec_push(&tracer->roots, (struct root){*pid, syscall(SYS_pidfd_open, *pid, 0), 0});
        if (vec_last(&tracer->roots)->pidfd < 0)
            return error__errno(error, "cannot watch process %u", *pid);
    }
    return 0;
}

static int find_functions(struct tracer *tracer, struct error *error)
{
    bool running = tracer->options->target->ids.count;

    return calls_files__find(tracer->options,
                             tracer->workload && !running ? workload__path(tracer->workload) : NULL,
                             running ? &tracer->pids : &(u32_vec){0}, &tracer->files, error);
}

static int load_probes(struct tracer *tracer, struct error *error)
{
    size_t sites = CALLS_COST_SITES;
    int result;

    vec_for_each (file, &tracer->files)
        sites += file->plan.sites.count;
    result = calls_probes__new(tracer->options, sites, &tracer->probes, error);
    if (!result)
        result = calls_cost__measure(tracer->probes, &tracer->costs, error);
    vec_resize(&tracer->numbers, tracer->files.count);
    for (size_t i = 0; i < tracer->files.count && !result; i++) {
        const struct calls_file *file = &tracer->files.items[i];

        result = calls_probes__add_file(tracer->probes, file->fd, file->plan.sites.items,
                                        file->plan.sites.count, file->first_function,
                                        &tracer->numbers.items[i], error);
    }
    return result;
}

static int attach_to(struct tracer *tracer, u32 pid, struct error *error)
{
    int result = 0;

    for (size_t i = 0; i < tracer->numbers.count && !result; i++)
        result = calls_probes__attach(tracer->probes, tracer->numbers.items[i], pid, &tracer->fds,
                                      error);
    return result;
}

static int attach(struct tracer *tracer, struct error *error)
{
    const struct target *target = tracer->options->target;
    int wanted = bpf_map__fd(calls_probes__program(tracer->probes)->maps.wanted_threads);
    int result = 0;

    if (target->kind == TARGET_CPUS)
        return attach_to(tracer, 0, error);
    if (target->kind == TARGET_THREADS)
        vec_for_each (tid, &target->ids)
            bpf_map_update_elem(wanted, tid, tid, BPF_ANY);
    else
        tracer->children =
            calls_children__new(tracer->probes, &tracer->files, &tracer->numbers, &tracer->pids);
    for (size_t i = 0; i < tracer->pids.count && !result; i++)
        result = attach_to(tracer, tracer->pids.items[i], error);
    return result;
}

int tracer__new(const struct tracer_options *options, struct tracer **result, struct error *error)
{
    struct tracer *tracer = xcalloc(1, sizeof(*tracer));
    char **command = options->target->command;
    int status = command ? workload__new(command, &tracer->workload, error) : 0;

    tracer->options = options;
    rlimit__raise(RLIMIT_NOFILE); /* single probes and the watching of threads take many */
    if (!status)
        status = find_roots(tracer, error);
    if (!status)
        status = find_functions(tracer, error);
    if (!status)
        status = load_probes(tracer, error);
    if (!status)
        status = attach(tracer, error);
    if (status) {
        tracer__free(tracer);
        tracer = NULL;
    }
    *result = tracer;
    return status;
}

static bool has_ended(const struct root *root)
{
    return poll(&(struct pollfd){.fd = root->pidfd, .events = POLLIN}, 1, 0) > 0;
}

static bool all_roots_ended(const struct tracer *tracer)
{
    vec_for_each (root, &tracer->roots)
        if (!has_ended(root))
            return false;
    return tracer->roots.count;
}

void tracer__free(struct tracer *tracer)
{
    bool nothing_to_restore;

    if (!tracer)
        return;
    workload__free(tracer->workload);
    nothing_to_restore = all_roots_ended(tracer);
    if (!nothing_to_restore && tracer->fds.count > SLOW_REMOVAL_PROBES &&
        calls_probes__are_single(tracer->probes))
        log__info("removing %zu probes, which this kernel does one by one", tracer->fds.count);
    calls_children__free(tracer->children);
    calls_probes__retire(tracer->probes, &tracer->fds);
    calls_table__free(tracer->table);
    calls_probes__free(tracer->probes, nothing_to_restore);
    profile__free(tracer->profile);
    calls_files__free(&tracer->files);
    vec_for_each (root, &tracer->roots)
        file__close(&root->pidfd);
    vec_free(&tracer->roots);
    vec_free(&tracer->numbers);
    vec_free(&tracer->pids);
    free(tracer);
}

/* A child runs unprobed for as long as we wait for a CPU. Without the privilege, nothing changes.
 */
static void set_urgent(bool urgent)
{
    sched_setscheduler(0, urgent ? SCHED_FIFO | SCHED_RESET_ON_FORK : SCHED_OTHER,
                       &(struct sched_param){.sched_priority = urgent});
}

int tracer__start(struct tracer *tracer, struct error *error)
{
    struct profile *profile = tracer->profile = profile__new();
    struct calls_bpf *program = calls_probes__program(tracer->probes);
    const struct target *target = tracer->options->target;
    u32 timed = calls_files__count_timed(&tracer->files);
    char *description = target__describe(target);

    profile__describe_host(profile);
    profile->target = profile__intern(profile, description);
    profile->stacks = STACKS_CALLS;
    profile->recordings = 1;
    profile->start_time = clock__wall();
    calls_files__add_notices(&tracer->files, profile);
    tracer->table = calls_table__new(program, &tracer->files, profile);
    program->bss->launcher = tracer->workload ? workload__pid(tracer->workload) : 0;
    tracer->start = clock__monotonic();
    __atomic_store_n(&program->bss->enabled, true, __ATOMIC_SEQ_CST);
    if (target->kind != TARGET_COMMAND)
        log__info("timing %s function%s in %s; Ctrl-C stops", format__count(timed).text,
                  timed == 1 ? "" : "s",
                  target->kind == TARGET_CPUS ? "every process" : description);
    free(description);
    set_urgent(tracer->children);
    return tracer->workload ? workload__start(tracer->workload, error) : 0;
}

static bool all_threads_ended(const struct target *target)
{
    vec_for_each (tid, &target->ids)
        if (has_program(*tid))
            return false;
    return true;
}

/* One sighting may be of a process in the middle of its exit. */
static void note_headless_roots(struct tracer *tracer)
{
    vec_for_each (root, &tracer->roots) {
        root->headless_ticks = is_headless(root->pid) ? root->headless_ticks + 1 : 0;
        if (root->headless_ticks > 2)
            profile__notice(tracer->profile,
                            "the main thread of process %u ended before the others, and uprobes "
                            "need it: later calls may be missing; -a with --binary sees them",
                            root->pid);
    }
}

void tracer__run(struct tracer *tracer, int stop_fd, u64 deadline)
{
    const struct target *target = tracer->options->target;
    struct pollfd waits[] = {
        {stop_fd, POLLIN, 0},
        {tracer->workload ? workload__exit_fd(tracer->workload) : -1, POLLIN, 0},
        {tracer->children ? calls_children__fd(tracer->children) : -1, POLLIN, 0},
    };

    for (u64 now, tick = 0; (now = clock__monotonic()) < deadline;) {
        poll(waits, ARRAY_SIZE(waits), min_u64((deadline - now) / MILLISECOND + 1, TICK_MS));
        if (waits[0].revents || waits[1].revents || all_roots_ended(tracer) ||
            (target->kind == TARGET_THREADS && all_threads_ended(target)))
            return;
        if (tracer->children)
            calls_children__follow(tracer->children);
        calls_table__make_room(tracer->table);
        if (now - tick >= TICK_MS * MILLISECOND) {
            tick = now;
            note_headless_roots(tracer);
        }
    }
}

const struct profile *tracer__stop(struct tracer *tracer)
{
    struct profile *profile = tracer->profile;

    profile->duration = clock__monotonic() - tracer->start;
    profile->end_time = profile->start_time + profile->duration;
    calls_probes__quieten(tracer->probes);
    set_urgent(false);
    if (tracer->children)
        calls_children__add_notices(tracer->children, profile);
    calls_table__finish(tracer->table, &tracer->costs);
    return profile;
}

int tracer__finish_command(struct tracer *tracer)
{
    return tracer->workload ? workload__finish(tracer->workload) : 0;
}
