/* What to open for a list of events. Making a plan reads sysfs and opens no event. */
#pragma once

#include <linux/perf_event.h>

#include "util/error.h"
#include "util/vec.h"

/* One column of the profile. Several members feed it on a hybrid CPU or after a PMU wildcard. */
struct plan_event {
    char *name;       /* see struct profile_event for these three */
    char *sampled_as; /* the same as `name` until plan__use_clock() */
    char *meaning;
    char *unsupported;  /* why this machine cannot have it, if that is known already; else NULL */
    bool on_some_cores; /* it follows threads, on only some of a hybrid CPU's kinds of core */
};

/* One perf event. */
struct plan_member {
    u32 event;   /* index into the plan's events */
    char *label; /* as a dry run prints it */
    /*
     * What the text decides: type, config*, bp_*, exclude_*, precise_ip, pinned, exclusive, and
     * freq with sample_freq or sample_period, which is 0 in a member that only counts. The rest is
     * zero. Under leader sampling the siblings keep their rates, for when they must sample
     * themselves.
     */
    struct perf_event_attr attr;
    bool exclusions_typed; /* the user chose the exclude_* bits, so none may be relaxed */
    bool per_cpu_only;     /* its PMU cannot follow a task (uncore, power) */
    u32_vec cpus;          /* the CPUs that its PMU is opened on; empty means all */
};

struct plan_group {
    VEC(struct plan_member) members; /* the leader first; never empty */
    bool may_split;                  /* joined from loose events, or marked :W */
    bool leader_samples;             /* :S */
};

/* The plan owns all of the above. An event that is known to be unsupported is in no group. */
struct plan {
    VEC(struct plan_event) events; /* in the order typed */
    VEC(struct plan_group) groups;
    string_vec notices; /* to show as warnings, such as that events were regrouped */
    u32 core_kinds;     /* the machine's core PMUs */
};

struct plan_request {
    const string_vec *lists;   /* the text of each -e; none means cycles */
    u64 frequency;             /* -F, or 0 */
    u64 period;                /* -c, or 0 */
    u64 default_frequency;     /* when neither is given */
    bool all_user, all_kernel; /* as if every event that samples had :u or :k */
    bool no_group;             /* leave loose events apart */
    const char *sysfs;         /* where sysfs is, or NULL for /sys */
};

/* The most events in one plan. */
#define PLAN_MAX_EVENTS 64

/* The caller frees `*plan`, which is NULL on failure. Bad event text is a usage error. */
int plan__new(const struct plan_request *request, struct plan **plan, struct error *error);
/* Accepts NULL. */
void plan__free(struct plan *plan);

/*
 * Takes software events out of the groups that only some CPUs can open (uncore, one kind of core),
 * where they would miss what the target does elsewhere, and adds a notice. Call it before opening.
 */
void plan__detach_software(struct plan *plan);

/*
 * If `member` is cycles, turns it and its event into cpu-clock with the same rate and modifiers,
 * less precision, and returns true. It may add a notice.
 */
bool plan__use_clock(struct plan *plan, struct plan_member *member);

/* One of the attributes that a plan decides. */
struct attr_field {
    const char *name;
    u64 value;
    bool hexadecimal;
    bool always; /* worth showing even when it is 0 */
};

#define ATTR_FIELDS 15

void plan__attr_fields(const struct perf_event_attr *attr, struct attr_field fields[ATTR_FIELDS]);

/* The same on one line, which the caller frees: "type=1 config=0x2 period=1 ...". */
char *plan__describe_attr(const struct perf_event_attr *attr);
