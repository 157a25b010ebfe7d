#include "collect/settle.h"

#include <string.h>
#include <unistd.h>

#include "bpf/sample.h"
#include "collect/collector.h"
#include "collect/perf.h"
#include "util/file.h"
#include "util/text.h"

struct settler {
    struct plan *plan;
    const struct settle_options *options;
    __typeof__(((struct plan *)0)->groups) settled;
    VEC(int) fds; /* the members of the last settled group, the leader first */
    int refusals[PLAN_MAX_EVENTS];
    u32 opened[PLAN_MAX_EVENTS]; /* how many of each event's members have been settled */
    struct error *error;
};

#define NOTICE(settler, ...) vec_push(&(settler)->plan->notices, xasprintf(__VA_ARGS__))

static const char *name_of(const struct settler *settler, const struct plan_member *member)
{
    return settler->plan->events.items[member->event].name;
}

static void close_group(struct settler *settler)
{
    vec_for_each (fd, &settler->fds)
        close(*fd);
    settler->fds.count = 0;
}

static int open_here(const struct settler *settler, struct plan_member *member, int leader)
{
    struct perf_place place = {0, -1, false};
    struct perf_event_attr attr;

    /* Intel batches precise samples of a fixed period, and shows a program only the last. */
    member->attr.wakeup_events = member->attr.precise_ip != 0;
    /* With a precise event the kernel hands a program only a stack that it took beforehand. */
    member->attr.sample_type =
        member->attr.precise_ip && settler->options->stacks ? PERF_SAMPLE_CALLCHAIN : 0;
    attr = member->attr;
    attr.disabled = leader < 0;
    if (member->per_cpu_only)
        place = (struct perf_place){-1, member->cpus.count ? member->cpus.items[0] : 0, false};
    return perf__open(&attr, place, leader);
}

static bool is_about_the_event(int code)
{
    return code != -EACCES && code != -EPERM && code != -EMFILE && code != -ENFILE &&
           code != -ENOMEM && code != -ENOSYS;
}

/* Some PMUs, AMD's IBS among them, refuse to filter even by what perf excludes by default. */
static int open_or_relax(const struct settler *settler, struct plan_member *member, int leader)
{
    struct perf_event_attr asked = member->attr;
    int fd = open_here(settler, member, leader);

    if (fd >= 0 || member->exclusions_typed || !(asked.exclude_guest || asked.exclude_hv))
        return fd;
    member->attr.exclude_guest = member->attr.exclude_hv = false;
    fd = open_here(settler, member, leader);
    if (fd < 0)
        member->attr = asked;
    return fd;
}

/* Lowers the precision as far as `least` until the kernel agrees. A failure changes nothing. */
static int open_precisely(const struct settler *settler, struct plan_member *member, int leader,
                          u32 least)
{
    struct perf_event_attr asked = member->attr;
    int fd = open_or_relax(settler, member, leader);

    while (fd < 0 && is_about_the_event(fd) && member->attr.precise_ip > least) {
        member->attr.precise_ip--;
        fd = open_or_relax(settler, member, leader);
    }
    if (fd < 0)
        member->attr = asked;
    return fd;
}

/* Opens a member alone, if only to count. On failure it is as it was. */
static int open_as_allowed(const struct settler *settler, struct plan_member *member)
{
    struct perf_event_attr asked = member->attr;
    int fd = open_precisely(settler, member, -1, 0);

    if ((fd == -EINVAL || fd == -EOPNOTSUPP) && member->attr.sample_period) {
        member->attr.sample_period = member->attr.freq = member->attr.precise_ip = 0;
        fd = open_or_relax(settler, member, -1);
    }
    if (fd < 0)
        member->attr = asked;
    return fd;
}

static int limit_rate(struct settler *settler, struct plan_member *member)
{
    struct perf_event_attr *attr = &member->attr;
    u64 highest = collector__max_frequency();
    const char *name = name_of(settler, member);

    if (attr->freq && attr->sample_freq > highest) {
        if (settler->options->strict)
            return error__set(settler->error, ERANGE,
                              "%s: the kernel allows at most %" PRIu64 " samples a second; lower "
                              "-F or raise kernel.perf_event_max_sample_rate",
                              name, highest);
        NOTICE(settler, "%s: lowered to %" PRIu64 " Hz, the most that the kernel allows", name,
               highest);
        attr->sample_freq = highest;
    }
    return 0;
}

static bool lacks_pmu(int code)
{
    return code == -ENOENT || code == -ENODEV || code == -EOPNOTSUPP || code == -ENXIO;
}

/* Opens a member alone. Gives -EAGAIN if it has become cpu-clock and should be tried afresh. */
static int open_alone(struct settler *settler, struct plan_member *member)
{
    struct perf_event_attr asked = member->attr;
    int fd = open_as_allowed(settler, member);
    bool only_counts = fd >= 0 && asked.sample_period && !member->attr.sample_period;
    struct plan_member clock = *member;

    clock.attr = asked;
    /* A column never mixes the cycles of one kind of core with the nanoseconds of another. */
    if (settler->options->strict || !(lacks_pmu(fd) || only_counts) ||
        settler->opened[member->event] || !plan__use_clock(settler->plan, &clock))
        return fd;
    file__close(&fd);
    *member = clock;
    return -EAGAIN;
}

/*
 * Opens a member in the last settled group, or else alone, and then sets `*apart`. It gives up
 * precise sampling, or sampling, only if it must when alone, never to fit in a group.
 */
static int open_member(struct settler *settler, struct plan_member *member, bool *apart)
{
    int joined, alone;

    *apart = false;
    if (!settler->fds.count)
        return open_alone(settler, member);
    joined = open_precisely(settler, member, settler->fds.items[0], 1);
    if (joined >= 0)
        return joined;
    alone = open_alone(settler, member);
    if (alone < 0)
        return alone;
    joined = open_here(settler, member, settler->fds.items[0]);
    *apart = joined < 0;
    if (*apart)
        return alone;
    close(alone);
    return joined;
}

static void add_member(struct settler *settler, const struct plan_group *group,
                       struct plan_member *member, int fd)
{
    if (!settler->fds.count)
        vec_push(&settler->settled,
                 (struct plan_group){.may_split = group->may_split,
                                     .leader_samples =
                                         group->leader_samples && member == group->members.items});
    vec_push(&settler->fds, fd);
    settler->opened[member->event]++;
    vec_push(&vec_last(&settler->settled)->members, *member);
    *member = (struct plan_member){0};
}

/* Moves a member to the last settled group, or to a new one, or notes why it cannot be opened. */
static int settle_member(struct settler *settler, const struct plan_group *group,
                         struct plan_member *member)
{
    const char *name = name_of(settler, member);
    u32 precision;
    bool apart;
    int fd;

    /* The clock that stands in for cycles on one kind of core runs on all of them. */
    if (strcmp(name, settler->plan->events.items[member->event].sampled_as) != 0)
        return 0;
    do {
        if (limit_rate(settler, member))
            return -ERANGE;
        precision = member->attr.precise_ip;
        fd = open_member(settler, member, &apart);
    } while (fd == -EAGAIN);
    if (apart && !group->may_split) {
        close(fd);
        return error__set(settler->error, EINVAL,
                          "%s does not fit in its group on this PMU; make the group smaller, or "
                          "add :W to let it be split",
                          name);
    }
    if (apart)
        close_group(settler);
    if (fd < 0 && !is_about_the_event(fd))
        return perf__refused(settler->error, fd, name);
    if (fd < 0) {
        settler->refusals[member->event] = -fd;
        return 0;
    }
    if (precision && !member->attr.precise_ip)
        NOTICE(settler, "%s: no precise sampling here, so samples may skid", name);
    if (group->leader_samples && member != group->members.items &&
        (!settler->fds.count || !vec_last(&settler->settled)->leader_samples))
        NOTICE(settler, "%s samples for itself, as it is not in a group with its leader", name);
    add_member(settler, group, member, fd);
    return 0;
}

/* A thread has one slot for each event that its leaders read. */
static bool has_member_on_several_pmus(const struct settler *settler,
                                       const struct plan_group *group)
{
    vec_for_each (member, &group->members)
        if (member != group->members.items && settler->opened[member->event] > 1)
            return true;
    return false;
}

static void settle_leader_sampling(struct settler *settler, struct plan_group *group)
{
    const struct plan_member *leader = group->members.items;
    const char *obstacle = NULL;

    if (group->members.count == 1)
        group->leader_samples = false;
    if (!group->leader_samples)
        return;
    if (settler->options->inherited)
        obstacle = "the kernel lets no leader read members that follow forks; use -t, -a, -C or -G";
    else if (!leader->attr.sample_period)
        obstacle = "it cannot sample";
    else if (settler->options->on_threads && has_member_on_several_pmus(settler, group))
        obstacle = "on a hybrid CPU a leader reads its members only under -a, -C or -G";
    else if (group->members.count > 1 + SAMPLE_MAX_SIBLINGS)
        obstacle = "a leader reads at most 15 members";
    if (obstacle) {
        NOTICE(settler, "each member of the group led by %s samples for itself: %s",
               name_of(settler, leader), obstacle);
        group->leader_samples = false;
    }
}

static const char *explain_refusal(const struct plan_event *event, int code)
{
    if (lacks_pmu(-code))
        return "this machine has no such counter";
    if (code == EINVAL && text__starts_with(event->meaning, "mem:"))
        return "this CPU cannot watch that; x86 takes w, rw or x, and 1, 2, 4 or 8 aligned bytes";
    return code == ENOSPC ? "no breakpoint register is free" : strerror(code);
}

/* The kernel reports a thread's time on another kind of core as if it were multiplexing. */
static void note_partial_event(struct settler *settler, const struct plan_member *member)
{
    struct plan_event *event = &settler->plan->events.items[member->event];

    if (!settler->options->on_threads || member->per_cpu_only || !member->cpus.count ||
        settler->opened[member->event] >= settler->plan->core_kinds || event->on_some_cores)
        return;
    event->on_some_cores = true;
    NOTICE(settler, "%s counts only on some kinds of core, and is not scaled if it shares the PMU",
           event->name);
}

/* Marks the events that are in no group, and checks that what is left will do. */
static int check_events(struct settler *settler)
{
    struct plan *plan = settler->plan;
    const u32 *opened = settler->opened;
    bool any_samples = false;
    const struct plan_event *missing = NULL;

    vec_for_each (group, &plan->groups) {
        settle_leader_sampling(settler, group);
        vec_for_each (member, &group->members) {
            note_partial_event(settler, member);
            any_samples = any_samples || member->attr.sample_period;
        }
    }
    for (size_t i = 0; i < plan->events.count; i++) {
        struct plan_event *event = &plan->events.items[i];

        if (opened[i] && settler->refusals[i])
            NOTICE(settler, "%s is missing on some of its PMUs: %s", event->name,
                   explain_refusal(event, settler->refusals[i]));
        if (!opened[i] && !event->unsupported)
            event->unsupported = xstrdup(explain_refusal(event, settler->refusals[i]));
        if (!opened[i] && !missing)
            missing = event;
    }
    if (missing && (settler->options->strict || !any_samples))
        return error__set(settler->error, ENOTSUP,
                          "%s is not supported (%s), and %s; 'profagg list' shows what can be "
                          "sampled here",
                          missing->name, missing->unsupported,
                          settler->options->strict ? "--strict allows no change"
                                                   : "no event is left to sample");
    if (!any_samples)
        return error__set(settler->error, ENOTSUP,
                          "these events can only be counted; add one that samples, such as cycles");
    return 0;
}

int settle__plan(struct plan *plan, const struct settle_options *options, struct error *error)
{
    struct settler settler = {.plan = plan, .options = options, .error = error};
    int result = 0;

    plan__detach_software(plan);
    vec_for_each (group, &plan->groups) {
        vec_for_each (member, &group->members) {
            if (!result)
                result = settle_member(&settler, group, member);
            free(member->label);
            vec_free(&member->cpus);
        }
        close_group(&settler);
        vec_free(&group->members);
    }
    vec_free(&settler.fds);
    vec_free(&plan->groups);
    plan->groups = settler.settled;
    return result ? result : check_events(&settler);
}
