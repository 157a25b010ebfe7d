#include "collect/collector.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/accounts.h"
#include "collect/attach.h"
#include "collect/cpus.h"
#include "collect/settle.h"
#include "collect/startup.h"
#include "collect/tracker.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/log.h"
#include "util/rlimit.h"

#define SIDE_BAND_INTERVAL (SECOND / 5)
#define DRAIN_INTERVAL SECOND
#define UNWIND_MEMORY (32U << 20)
#define LONG_RUNNING_UNWIND_MEMORY (12U << 20)
#define LONG_RUNNING_OPEN_FILES 4096
#define URGENT_PRIORITY (-20)

enum tag {
    TAG_KERNEL,
    TAG_COMMAND,
    TAG_PROCESS,
    TAG_CALLER
};

struct collector {
    struct collector_options options;
    u32_vec present;
    int epoll, cgroup_fd;
    struct workload *workload;
    struct cgroups *cgroups;
    struct kernel_names *kernel;
    struct sampler *sampler;
    struct counters *counters;
    struct sideband *sideband;
    struct tracker *tracker;
    struct attachment *attachment;
    struct accounts *accounts;
    int priority; /* as it was before sampling started */
    u32 largest_divisor;
    bool target_ended, stopped;
    u64 next_drain;
    u64 window_start, window_wall_start, stop_time;
    u64 reported_side_band;
};

u64 collector__max_frequency(void)
{
    return file__read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
}

static u32 max_open_files(const struct collector *collector)
{
    u32 share = min_u64(sysconf(_SC_OPEN_MAX) / 3, 1 << 16);

    return collector->options.long_running ? min_u64(share, LONG_RUNNING_OPEN_FILES) : share;
}

static int watch(struct collector *collector, int fd, enum tag tag, struct error *error)
{
    struct epoll_event readable = {.events = EPOLLIN, .data.u64 = tag};

    if (epoll_ctl(collector->epoll, EPOLL_CTL_ADD, fd, &readable) != 0)
        return error__errno(error, "cannot wait for events");
    return 0;
}

static bool is_inherited(const struct target *target)
{
    return target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESSES;
}

static bool samples_kernel(const struct plan *plan)
{
    vec_for_each (group, &plan->groups)
        vec_for_each (member, &group->members)
            if (member->attr.sample_period && !member->attr.exclude_kernel)
                return true;
    return false;
}

static int prepare_target(struct collector *collector, struct error *error)
{
    const struct target *target = collector->options.target;
    int result = cpus__list("present", &collector->present, error);

    if (!result)
        result = attach__check_target(target, &collector->present, error);
    if (!result && target->cgroup)
        result = cgroups__open(collector->cgroups, target->cgroup, &collector->cgroup_fd, error);
    if (!result && target->command)
        result = workload__new(target->command, &collector->workload, error);
    if (result)
        return result;
    rlimit__raise(RLIMIT_NOFILE);
    rlimit__raise(RLIMIT_MEMLOCK);
    collector->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (collector->epoll < 0)
        return error__errno(error, "cannot wait for events");
    return target->command
               ? watch(collector, workload__exit_fd(collector->workload), TAG_COMMAND, error)
               : 0;
}

static int load_sampler(struct collector *collector, struct error *error)
{
    const struct collector_options *options = &collector->options;
    struct sampler_options wanted = {
        .cpus = *vec_last(&collector->present) + 1,
        .table_size = options->table_size,
        .stacks = options->stacks,
        .unwind_memory = options->long_running ? LONG_RUNNING_UNWIND_MEMORY : UNWIND_MEMORY,
        .timed = options->long_running,
    };
    int result;

    if (options->unwind_memory)
        wanted.unwind_memory = options->unwind_memory;
    vec_for_each (group, &options->plan->groups)
        if (group->leader_samples)
            wanted.sibling_owners = max_u64(wanted.cpus, options->target->ids.count);
    result = sampler__new(&wanted, &collector->sampler, error);
    if (result)
        return result;
    if (sampler__stacks(collector->sampler) != options->stacks)
        vec_push(&options->plan->notices,
                 xstrdup("stacks are by frame pointer: unwinding by .eh_frame needs Linux 5.15"));
    return watch(collector, sampler__maps(collector->sampler)->wakeups, TAG_KERNEL, error);
}

static void on_thread_exit(void *context, u32 tid)
{
    attach__note_exit(((struct collector *)context)->attachment, tid);
}

static int start_tracking(struct collector *collector, struct error *error)
{
    const struct collector_options *options = &collector->options;
    struct tracker_options tracking = {
        .maps = sampler__maps(collector->sampler),
        .naming = options->naming,
        .cgroups = collector->cgroups,
        .kernel = collector->kernel,
        .samples_kernel = samples_kernel(options->plan),
        .max_open_files = max_open_files(collector),
        .follows_tasks = options->target->kind != TARGET_CPUS,
        .on_thread_exit = on_thread_exit,
        .context = collector,
    };
    int result =
        sideband__new(&collector->present, !options->long_running || tracking.maps->sizes.dwarf,
                      collector->epoll, TAG_KERNEL, &collector->sideband, error);

    tracking.sideband = collector->sideband;
    return result ? result : tracker__new(&tracking, &collector->tracker, error);
}

static int attach(struct collector *collector, struct error *error)
{
    struct plan *plan = collector->options.plan;
    struct attach_parts parts = {
        .target = collector->options.target,
        .present = &collector->present,
        .counters = counters__new(plan, collector->sampler, collector->cgroup_fd),
        .sideband = collector->sideband,
        .spaces = tracker__spaces(collector->tracker),
        .epoll = collector->epoll,
        .exit_tag = TAG_PROCESS,
    };
    int result;

    collector->counters = parts.counters;
    collector->accounts = accounts__new(plan);
    if (collector->workload)
        files__expect(tracker__files(collector->tracker), workload__path(collector->workload));
    result = attach__new(&parts, collector->workload ? workload__pid(collector->workload) : 0,
                         &collector->attachment, error);
    if (!result && attach__uncertain_threads(collector->attachment))
        vec_push(&plan->notices,
                 xasprintf("%u threads started while profagg was attaching, and may be missing",
                           attach__uncertain_threads(collector->attachment)));
    return result;
}

static void warn_of_changes(const struct plan *plan)
{
    vec_for_each (event, &plan->events) {
        if (event->unsupported)
            log__warning("%s is not supported (%s); recording without it", event->name,
                         event->unsupported);
        else if (strcmp(event->name, event->sampled_as) != 0)
            log__warning("%s cannot be sampled on this machine, which has no PMU for it; using %s",
                         event->name, event->sampled_as);
    }
    vec_for_each (notice, &plan->notices)
        log__warning("%s", *notice);
}

int collector__new(const struct collector_options *options, struct collector **out,
                   struct error *error)
{
    struct collector *collector = xcalloc(1, sizeof(*collector));
    struct settle_options settling = {is_inherited(options->target), options->stacks != STACKS_NONE,
                                      options->strict, options->target->kind != TARGET_CPUS};
    int result;

    collector->options = *options;
    collector->epoll = collector->cgroup_fd = -1;
    collector->cgroups = cgroups__new();
    collector->kernel = kernel_names__new();
    collector->largest_divisor = 1;
    collector->priority = getpriority(PRIO_PROCESS, 0);
    result = prepare_target(collector, error);
    if (!result && samples_kernel(options->plan))
        kernel_names__read_ahead(collector->kernel);
    if (!result)
        result = settle__plan(options->plan, &settling, error);
    if (!result)
        result = load_sampler(collector, error);
    if (!result)
        result = start_tracking(collector, error);
    if (!result)
        result = attach(collector, error);
    if (result) {
        collector__free(collector);
        collector = NULL;
    } else {
        warn_of_changes(options->plan);
    }
    *out = collector;
    return result;
}

void collector__free(struct collector *collector)
{
    if (!collector)
        return;
    accounts__free(collector->accounts);
    attach__free(collector->attachment);
    counters__free(collector->counters);
    tracker__free(collector->tracker);
    sideband__free(collector->sideband);
    sampler__free(collector->sampler);
    kernel_names__free(collector->kernel);
    cgroups__free(collector->cgroups);
    workload__free(collector->workload);
    file__close(&collector->cgroup_fd);
    file__close(&collector->epoll);
    vec_free(&collector->present);
    free(collector);
}

/* A failure here comes up again at the first drain. */
static void catch_up_quietly(void *context)
{
    struct error unused;

    tracker__catch_up(context, &unused);
}

int collector__start(struct collector *collector, struct error *error)
{
    int result = tracker__catch_up(collector->tracker, error);

    if (result)
        return result;
    /* Files must be opened, and tables drained, before a busy target has moved on. */
    if (!collector->options.long_running)
        setpriority(PRIO_PROCESS, 0, URGENT_PRIORITY);
    collector->window_wall_start = clock__wall();
    collector->window_start = clock__monotonic();
    collector->next_drain = collector->window_start + DRAIN_INTERVAL;
    counters__enable(collector->counters);
    if (!collector->workload)
        return 0;
    if (sampler__stacks(collector->sampler) == STACKS_DWARF &&
        !startup__follow(collector->workload, catch_up_quietly, collector->tracker))
        profile__notice(tracker__profile(collector->tracker),
                        "the command could not be held with ptrace while its unwind tables loaded, "
                        "so its first stacks are cut short");
    return workload__start(collector->workload, error);
}

int collector__watch(struct collector *collector, int fd, struct error *error)
{
    return watch(collector, fd, TAG_CALLER, error);
}

static int follow_hotplug(struct collector *collector, struct error *error)
{
    u32_vec returned = {0};
    int result = attach__follow_hotplug(collector->attachment, &returned, error);

    vec_for_each (cpu, &returned)
        profile__notice(tracker__profile(collector->tracker),
                        "CPU %u came online; up to a second of its samples is missing", *cpu);
    if (returned.count)
        spaces__read_all_again(tracker__spaces(collector->tracker));
    vec_free(&returned);
    return result;
}

static int do_chores(struct collector *collector, struct error *error)
{
    int result = tracker__catch_up(collector->tracker, error);

    if (result || clock__monotonic() < collector->next_drain)
        return result;
    result = tracker__drain(collector->tracker, error);
    collector->next_drain = clock__monotonic() + DRAIN_INTERVAL;
    return result || collector->stopped ? result : follow_hotplug(collector, error);
}

int collector__run(struct collector *collector, u64 deadline, enum collector_wake *wake,
                   struct error *error)
{
    for (;;) {
        u64 now = clock__monotonic(), wait = deadline > now ? deadline - now : 0, seen = 0;
        struct epoll_event ready[16];
        int count = epoll_wait(collector->epoll, ready, ARRAY_SIZE(ready),
                               (min_u64(wait, SIDE_BAND_INTERVAL) + MILLISECOND - 1) / MILLISECOND);
        int result = count < 0 && errno != EINTR ? error__errno(error, "cannot wait for events")
                                                 : do_chores(collector, error);

        if (result)
            return result;
        for (int i = 0; i < count; i++)
            seen |= 1U << ready[i].data.u64;
        collector->target_ended =
            seen & 1U << TAG_COMMAND || attach__has_ended(collector->attachment);
        if (collector->target_ended)
            *wake = WAKE_TARGET_ENDED;
        else if (seen & 1U << TAG_CALLER)
            *wake = WAKE_DESCRIPTOR;
        else if (clock__monotonic() >= deadline)
            *wake = WAKE_DEADLINE;
        else
            continue;
        return 0;
    }
}

void collector__stop(struct collector *collector)
{
    if (collector->stopped)
        return;
    counters__disable(collector->counters);
    collector->stopped = true;
    if (collector->target_ended && is_inherited(collector->options.target) &&
        spaces__count_running(tracker__spaces(collector->tracker)))
        profile__notice(tracker__profile(collector->tracker),
                        "the target ended while processes that it started still ran; their later "
                        "work is not recorded");
    collector->stop_time = clock__monotonic();
    setpriority(PRIO_PROCESS, 0, collector->priority);
}

static void describe_window(struct collector *collector, struct profile *profile, u64 end)
{
    char *target = target__describe(collector->options.target);
    u64 lost = sideband__lost(collector->sideband);

    profile__describe_host(profile);
    profile->target = profile__intern(profile, target);
    free(target);
    profile->stacks = sampler__stacks(collector->sampler);
    profile->duration = end - collector->window_start;
    profile->start_time = collector->window_wall_start;
    profile->end_time = profile->start_time + profile->duration;
    profile->lost_side_band = lost - collector->reported_side_band;
    vec_for_each (notice, &collector->options.plan->notices)
        profile__notice(profile, "%s", *notice);
    collector->reported_side_band = lost;
    collector->window_start = end;
    collector->window_wall_start = clock__wall() - (clock__monotonic() - end);
}

int collector__take(struct collector *collector, struct profile **out, struct error *error)
{
    struct statement statement = {.divisor = collector->largest_divisor};
    u64 end = collector->stopped ? collector->stop_time : clock__monotonic();
    struct profile *profile = tracker__profile(collector->tracker);
    int result;

    *out = NULL;
    counters__read(collector->counters, statement.readings);
    result = tracker__drain(collector->tracker, error);
    if (result)
        return result;
    for (u32 i = 0; i < collector->options.plan->events.count; i++)
        statement.counters[i] = tables__counters(tracker__tables(collector->tracker), i);
    statement.streams = counters__places(collector->counters);
    if (is_inherited(collector->options.target))
        statement.streams += tracker__forks(collector->tracker);
    statement.in_flight = collector->stopped ? 0 : collector->present.count;
    accounts__close_window(collector->accounts, &statement, profile);
    describe_window(collector, profile, end);
    *out = tracker__next_window(collector->tracker);
    return 0;
}

int collector__slow_down(struct collector *collector, u32 divisor, struct error *error)
{
    divisor = max_u64(divisor, 1);
    /* A new period reaches neither the copies that children inherited nor a clock's weights. */
    if (collector->options.target->kind != TARGET_CPUS) {
        tables__thin_out(tracker__tables(collector->tracker), divisor);
        return 0;
    }
    collector->largest_divisor = max_u64(collector->largest_divisor, divisor);
    counters__divide_rate(collector->counters, divisor);
    return attach__reopen_cpus(collector->attachment, error);
}

void collector__status(const struct collector *collector, struct collector_status *status)
{
    const struct tables *tables = tracker__tables(collector->tracker);

    *status = (struct collector_status){
        .lost_side_band = sideband__lost(collector->sideband),
        .bpf_time = tables__run_time(tables),
        .map_bytes =
            sampler__maps(collector->sampler)->bytes + sideband__bytes(collector->sideband),
        .cpus = collector->present.count,
        .processes = spaces__count(tracker__spaces(collector->tracker)),
        .open_files = files__open_count(tracker__files(collector->tracker)),
    };
    for (u32 i = 0; i < collector->options.plan->events.count; i++) {
        struct sample_counters counters = tables__counters(tables, i);

        status->samples += counters.fired;
        status->lost += counters.lost;
    }
}

int collector__finish_command(struct collector *collector)
{
    return collector->workload ? workload__finish(collector->workload) : 0;
}
