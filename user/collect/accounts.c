#include "collect/accounts.h"

#include "events/generic.h"
#include "util/clock.h"

/* Timers run late and hardware periods skid, so a shortfall below these means nothing. */
#define GAP_TOLERANCE_PERCENT 5
#define GAP_TOLERANCE_PERIODS 40
/* Times are read one after another, so a difference below this is not multiplexing. */
#define RUNNING_TOLERANCE 1000

/* One event. Everything counts from the start, up to the end of the last window. */
struct account {
    const struct plan_member *member; /* its first, or NULL if it is unsupported */
    u32 group;
    bool by_leader;
    struct perf_reading reading;
    struct sample_counters counters;
    u64 weight, peak; /* of the cells, before scaling */
    u64 unexplained;  /* the shortfall of earlier windows */
};

struct accounts {
    const struct plan *plan;
    struct account events[PLAN_MAX_EVENTS];
};

struct accounts *accounts__new(const struct plan *plan)
{
    struct accounts *accounts = xcalloc(1, sizeof(*accounts));

    accounts->plan = plan;
    vec_for_each (group, &plan->groups) {
        vec_for_each (member, &group->members) {
            struct account *account = &accounts->events[member->event];

            if (account->member && account->member->attr.sample_period)
                continue;
            account->member = member;
            account->group = group - plan->groups.items;
            account->by_leader = group->leader_samples && member != group->members.items;
        }
    }
    return accounts;
}

void accounts__free(struct accounts *accounts)
{
    free(accounts);
}

static struct profile_event describe(const struct account *account,
                                     const struct plan_event *planned, struct profile *profile)
{
    const struct perf_event_attr *attr = account->member ? &account->member->attr : NULL;
    struct profile_event event = {
        .name = profile__intern(profile, planned->name),
        .sampled_as = profile__intern(profile, planned->sampled_as),
        .meaning = profile__intern(profile, planned->meaning),
        .opened = profile__intern(profile, planned->unsupported),
        .group = account->group,
        .flags = EVENT_UNSUPPORTED,
    };
    char *opened;

    if (!attr)
        return event;
    opened = plan__describe_attr(attr);
    event.opened = profile__intern(profile, opened);
    free(opened);
    event.flags = account->by_leader ? EVENT_BY_LEADER : attr->sample_period ? 0 : EVENT_COUNTED;
    if (!event.flags)
        *(attr->freq ? &event.frequency : &event.period) = attr->sample_period;
    return event;
}

/* Whether the program runs once for every event that the counter counts. */
static bool samples_each_event(const struct perf_event_attr *attr)
{
    return (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT) &&
           !attr->freq && attr->sample_period == 1;
}

/* The weight to expect of one sample. A hardware event in frequency mode starts at 1. */
static u64 usual_period(const struct account *account)
{
    const struct perf_event_attr *attr = &account->member->attr;
    u64 period = attr->sample_period;

    if (attr->freq)
        period = generic__is_clock(attr) ? SECOND / attr->sample_freq : 1;
    return max_u64(account->peak, period);
}

/* The kernel skips a program that would interrupt another, and only the counter shows it. */
static void find_gap(struct account *account, const struct statement *statement,
                     struct profile_event *event)
{
    const struct perf_event_attr *attr = &account->member->attr;
    u64 count = account->reading.count;
    u64 explained = account->weight + account->counters.lost_weight +
                    account->counters.skipped_weight + account->unexplained;
    u128 period = usual_period(account);
    u64 shortfall = count > explained ? count - explained : 0;

    /* A clock that is limited to one mode still counts the time in both. */
    if (event->flags & (EVENT_COUNTED | EVENT_BY_LEADER) ||
        (generic__is_clock(attr) && (attr->exclude_kernel || attr->exclude_user)))
        return;
    if (samples_each_event(attr) && statement->divisor == 1) {
        shortfall -= min_u64(shortfall, statement->in_flight);
        event->lost += shortfall;
    } else if (shortfall >
                   period * statement->divisor * (statement->streams + GAP_TOLERANCE_PERIODS) &&
               shortfall > event->count / 100 * GAP_TOLERANCE_PERCENT) {
        event->gap = min_u64(shortfall, event->count);
    }
    /* What is tolerated is written off too, or it would add up to a gap in some later window. */
    account->unexplained += shortfall;
}

static u64 scale(u64 value, const struct profile_event *event)
{
    u128 scaled = (u128)value * event->time_enabled / event->time_running;

    return scaled > UINT64_MAX ? UINT64_MAX : (u64)scaled;
}

static u64 growth(u64 now, u64 before)
{
    return now > before ? now - before : 0;
}

static void close_account(struct account *account, const struct statement *statement, u32 index,
                          bool on_some_cores, struct profile_event *event)
{
    const struct perf_reading *reading = &statement->readings[index];
    const struct sample_counters *counters = &statement->counters[index];

    event->count = growth(reading->count, account->reading.count);
    event->time_enabled = growth(reading->enabled, account->reading.enabled);
    event->time_running = growth(reading->running, account->reading.running);
    if (on_some_cores)
        event->time_enabled = event->time_running;
    event->lost = counters->lost - account->counters.lost;
    event->throttles = counters->throttles - account->counters.throttles;
    account->reading = *reading;
    account->counters = *counters;
    find_gap(account, statement, event);
    if (event->time_enabled && !event->time_running) {
        event->flags |= EVENT_NEVER_RAN;
    } else if (event->time_running <
               event->time_enabled - event->time_enabled / RUNNING_TOLERANCE) {
        event->flags |= EVENT_SCALED;
        event->count = scale(event->count, event);
        event->gap = scale(event->gap, event);
    }
}

void accounts__close_window(struct accounts *accounts, const struct statement *statement,
                            struct profile *profile)
{
    vec_for_each (cell, &profile->cells) {
        struct account *account = &accounts->events[cell->event];

        account->weight += cell->total;
        account->peak = max_u64(account->peak, cell->peak);
    }
    for (u32 i = 0; i < accounts->plan->events.count; i++) {
        struct account *account = &accounts->events[i];
        const struct plan_event *planned = &accounts->plan->events.items[i];
        struct profile_event event = describe(account, planned, profile);

        if (account->member)
            close_account(account, statement, i, planned->on_some_cores, &event);
        vec_push(&profile->events, event);
    }
    vec_for_each (cell, &profile->cells) {
        const struct profile_event *event = &profile->events.items[cell->event];

        if (event->flags & EVENT_SCALED) {
            cell->total = scale(cell->total, event);
            cell->peak = scale(cell->peak, event);
        }
    }
}
