#include "collect/counters.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collect/collector.h"
#include "collect/cpus.h"
#include "events/generic.h"

#define SHARED (NONE - 1)

struct counter {
    int fd;
    u32 event;
    u32 cpu;        /* NONE on a thread, or SHARED */
    bool to_enable; /* a leader that is neither enabled nor waiting for an exec */
    bool leads;
    bool repeats_time; /* the thread has this event on another PMU too */
};

struct counters {
    const struct plan *plan;
    struct sampler *sampler;
    int cgroup_fd;
    u32 divisor;
    u32 threads; /* followed alone; it numbers them for leader sampling */
    u64 places;
    VEC(struct counter) open;
    struct perf_reading closed[PLAN_MAX_EVENTS];
};

/* One place, while its groups are being opened. */
struct opening {
    struct perf_place place;
    u32 cpu;
    enum follow follow;
    u32 sibling_owner;
    u64 seen; /* a bit for each event */
};

struct counters *counters__new(const struct plan *plan, struct sampler *sampler, int cgroup_fd)
{
    struct counters *counters = xcalloc(1, sizeof(*counters));

    *counters =
        (struct counters){.plan = plan, .sampler = sampler, .cgroup_fd = cgroup_fd, .divisor = 1};
    return counters;
}

static void close_from(struct counters *counters, size_t first)
{
    while (counters->open.count > first)
        close(counters->open.items[--counters->open.count].fd);
}

void counters__free(struct counters *counters)
{
    if (!counters)
        return;
    close_from(counters, 0);
    vec_free(&counters->open);
    free(counters);
}

static int attach_program(struct counters *counters, const struct plan_group *group,
                          const struct plan_member *member, const struct opening *opening, int fd,
                          struct error *error)
{
    const struct perf_event_attr *attr = &member->attr;
    struct sampler_program program = {
        .sibling_owner = NONE,
        .event = member->event,
        .may_throttle = attr->type != PERF_TYPE_BREAKPOINT &&
                        (attr->type != PERF_TYPE_SOFTWARE || generic__is_clock(attr)),
    };

    if (group->leader_samples) {
        if (opening->cpu == NONE)
            program.sibling_owner = opening->sibling_owner;
        for (size_t i = 1; i < group->members.count; i++)
            program.siblings[program.sibling_count++] = group->members.items[i].event;
    }
    return sampler__attach(counters->sampler, &program, fd, error);
}

static struct perf_event_attr make_attr(const struct counters *counters,
                                        const struct plan_group *group,
                                        const struct plan_member *member, enum follow follow)
{
    struct perf_event_attr attr = member->attr;
    bool leads = member == group->members.items;

    attr.disabled = leads;
    attr.enable_on_exec = leads && follow == FOLLOW_FROM_EXEC;
    attr.inherit = follow != FOLLOW_THREAD;
    if (group->leader_samples && !leads) {
        attr.sample_period = attr.sample_type = 0;
        attr.freq = attr.precise_ip = 0;
    } else if (attr.freq) {
        /* The kernel lowers its limit by itself, so it may have fallen since the plan was settled.
         */
        attr.sample_freq =
            min_u64(attr.sample_freq / counters->divisor, collector__max_frequency());
        attr.sample_freq = max_u64(attr.sample_freq, 1);
    } else {
        attr.sample_period = min_u64(attr.sample_period, INT64_MAX / counters->divisor);
        attr.sample_period *= counters->divisor;
    }
    return attr;
}

static int open_group(struct counters *counters, const struct plan_group *group,
                      struct opening *opening, struct error *error)
{
    int leader = -1, result = 0;

    vec_for_each (member, &group->members) {
        struct perf_event_attr attr = make_attr(counters, group, member, opening->follow);
        int fd = perf__open(&attr, opening->place, leader);
        u64 bit = UINT64_C(1) << member->event;

        if (fd == -ENOENT && opening->place.cgroup)
            return error__set(error, ENOENT,
                              "the cgroup has no perf_event controller; unmount that from cgroup "
                              "v1, or enable any controller once: echo +pids > "
                              "/sys/fs/cgroup/cgroup.subtree_control");
        if (fd < 0)
            return perf__refused(error, fd, counters->plan->events.items[member->event].name);
        vec_push(&counters->open, (struct counter){
                                      .fd = fd,
                                      .event = member->event,
                                      .cpu = opening->cpu,
                                      .to_enable = attr.disabled && !attr.enable_on_exec,
                                      .leads = leader < 0,
                                      .repeats_time = opening->cpu == NONE && (opening->seen & bit),
                                  });
        opening->seen |= bit;
        if (attr.sample_period)
            result = attach_program(counters, group, member, opening, fd, error);
        else if (group->leader_samples)
            result = sampler__set_sibling(counters->sampler, opening->sibling_owner, member->event,
                                          fd, error);
        if (result)
            return result;
        if (leader < 0)
            leader = fd;
    }
    return 0;
}

/* The member that decides where a group can be opened, if any does. */
static const struct plan_member *most_bound(const struct plan_group *group)
{
    vec_for_each (member, &group->members)
        if (member->per_cpu_only || member->cpus.count)
            return member;
    return group->members.items;
}

static int open_place(struct counters *counters, struct opening *opening, struct error *error)
{
    size_t first = counters->open.count;

    vec_for_each (group, &counters->plan->groups) {
        const struct plan_member *bound = most_bound(group);
        int result;

        if (bound->per_cpu_only != (opening->cpu == SHARED) ||
            (opening->place.cpu >= 0 && !cpus__allow(&bound->cpus, opening->place.cpu)))
            continue;
        result = open_group(counters, group, opening, error);
        if (result) {
            close_from(counters, first);
            return result;
        }
    }
    counters->places++;
    return 0;
}

int counters__open_thread(struct counters *counters, u32 tid, enum follow follow,
                          struct error *error)
{
    struct opening opening = {{tid, -1, false}, NONE, follow, counters->threads, 0};
    int result = open_place(counters, &opening, error);

    counters->threads += !result;
    return result;
}

int counters__open_cpu(struct counters *counters, u32 cpu, struct error *error)
{
    struct opening opening = {
        {counters->cgroup_fd, cpu, counters->cgroup_fd >= 0}, cpu, FOLLOW_THREAD, cpu, 0};

    return open_place(counters, &opening, error);
}

int counters__open_shared(struct counters *counters, const u32_vec *online, struct error *error)
{
    u64 places = counters->places;
    int result = 0;

    for (size_t i = 0; i < online->count && !result; i++) {
        u32 cpu = online->items[i];
        struct opening opening = {{-1, cpu, false}, SHARED, FOLLOW_THREAD, cpu, 0};

        result = open_place(counters, &opening, error);
    }
    counters->places = places;
    return result;
}

static void add_reading(const struct counter *counter, struct perf_reading *readings)
{
    struct perf_reading now, *sum = &readings[counter->event];

    if (!perf__read(counter->fd, &now)) {
        sum->enabled++; /* so that it shows as never having run */
        return;
    }
    sum->count += now.count;
    sum->enabled += counter->repeats_time ? 0 : now.enabled;
    sum->running += now.running;
}

void counters__close(struct counters *counters, u32 cpu)
{
    size_t kept = 0;

    vec_for_each (counter, &counters->open) {
        if (counter->cpu != cpu)
            continue;
        if (counter->leads)
            ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
        add_reading(counter, counters->closed);
    }
    vec_for_each (counter, &counters->open) {
        if (counter->cpu == cpu)
            close(counter->fd);
        else
            counters->open.items[kept++] = *counter;
    }
    counters->open.count = kept;
    if (cpu == NONE)
        counters->threads = 0;
}

void counters__enable(struct counters *counters)
{
    vec_for_each (counter, &counters->open) {
        if (counter->to_enable)
            ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
        counter->to_enable = false;
    }
}

void counters__disable(struct counters *counters)
{
    vec_for_each (counter, &counters->open)
        if (counter->leads)
            ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void counters__divide_rate(struct counters *counters, u32 divisor)
{
    counters->divisor = divisor;
}

void counters__read(const struct counters *counters, struct perf_reading readings[PLAN_MAX_EVENTS])
{
    memcpy(readings, counters->closed, sizeof(counters->closed));
    vec_for_each (counter, &counters->open)
        add_reading(counter, readings);
}

u64 counters__places(const struct counters *counters)
{
    return counters->places;
}
