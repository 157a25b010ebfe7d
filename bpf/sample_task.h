/* Reading the current task. */
#pragma once

#include "bpf/sample_maps.h"

#define MAX_PID_LEVELS 33

/* A field of any kernel object; 0 if it cannot be read. */
#define PROBE(type, object, offset)                                                                \
    ({                                                                                             \
        type probed;                                                                               \
        bpf_probe_read_kernel(&probed, sizeof(probed), (char *)(object) + (offset));               \
        probed;                                                                                    \
    })

/*
 * How to read the kernel. The verifier drops a branch on a setting but keeps its load, so the
 * functions here share one load of `modern` and of the offsets' address.
 */
struct reader {
    const volatile struct sample_offsets *offsets;
    bool modern;
};

static __always_inline struct reader make_reader(bool modern)
{
    const volatile struct sample_offsets *offsets = &settings.offsets;

    barrier_var(offsets);
    return (struct reader){offsets, modern};
}

/* A field of an object reached from current_task(): a plain load where the verifier knows types. */
#define FIELD(reader, type, object, offset)                                                        \
    ((reader).modern ? *(type *)((char *)(object) + (reader).offsets->offset)                      \
                     : PROBE(type, object, (reader).offsets->offset))

static __always_inline void *current_task(struct reader reader)
{
    return reader.modern ? (void *)bpf_get_current_task_btf() : (void *)bpf_get_current_task();
}

static __always_inline __u64 layout_stamp(struct reader reader, void *task)
{
    void *mm;

    if (likely(reader.offsets->mm_layout != SAMPLE_ABSENT)) {
        mm = FIELD(reader, void *, task, task_mm);
        return likely(mm) ? FIELD(reader, __u32, mm, mm_layout) : 0;
    }
    /* A loader reads a library's header before it maps the library. */
    if (reader.offsets->task_reads != SAMPLE_ABSENT)
        return FIELD(reader, __u32, task, task_reads);
    return 0;
}

/* Four loads are cheaper than a call, where returns are guarded against speculation. */
static __always_inline __u64 cgroup_id(struct reader reader, void *task)
{
    void *object;

    if (!reader.modern || !likely(reader.offsets->node_id != SAMPLE_ABSENT))
        return bpf_get_current_cgroup_id();
    object = FIELD(reader, void *, task, task_cgroups);
    if (likely(object))
        object = FIELD(reader, void *, object, css_set_cgroup);
    if (likely(object))
        object = FIELD(reader, void *, object, cgroup_node);
    return likely(object) ? FIELD(reader, __u64, object, node_id) : 0;
}

static __always_inline __u64 start_time(struct reader reader, void *task)
{
    void *leader = FIELD(reader, void *, task, task_leader);

    return likely(leader) ? FIELD(reader, __u64, leader, task_start_time) : 0;
}

/* The fields that tell contexts apart, each with its value for a task. */
// clang-format off
#define EACH_CONTEXT_FIELD(apply, reader, task)                                                    \
    apply(tgid, FIELD(reader, __u32, task, task_tgid))                                             \
    apply(comm[0], FIELD(reader, __u64, task, task_comm))                                          \
    apply(comm[1], FIELD(reader, __u64, task + 8, task_comm))                                      \
    apply(exec_id, FIELD(reader, __u64, task, task_exec_id))                                       \
    apply(start_time, start_time(reader, task))                                                    \
    apply(layout, layout_stamp(reader, task))                                                      \
    apply(cgroup, cgroup_id(reader, task))
// clang-format on

/* Fills in everything but `time` and `pid`, which cost more and do not tell contexts apart. */
static __always_inline void read_context(struct sample_context *context)
{
    struct reader reader = make_reader(settings.modern);
    char *task = current_task(reader);

#define STORE(field, value) context->field = value;
    EACH_CONTEXT_FIELD(STORE, reader, task)
}

static __always_inline bool same_context(const struct sample_context *a,
                                         const struct sample_context *b)
{
#define SAME(field, value) a->field == b->field &&
    return EACH_CONTEXT_FIELD(SAME, , ) true;
}

static __always_inline bool task_has_context(struct reader reader,
                                             const struct sample_context *context)
{
    char *task = current_task(reader);

#define MATCHES(field, value) likely((value) == context->field) &&
    return EACH_CONTEXT_FIELD(MATCHES, reader, task) true;
}

static __always_inline bool is_current_context(const struct sample_context *context)
{
    return likely(settings.modern) ? task_has_context(make_reader(true), context)
                                   : task_has_context(make_reader(false), context);
}

/* The current process's pid as the loader and its side band know it, or 0. */
__noinline int visible_pid(__u32 tgid)
{
    void *leader, *pid;
    __u32 deepest;

    if (!settings.pid_namespace)
        return tgid;
    leader = PROBE(void *, bpf_get_current_task(), settings.offsets.task_leader);
    pid = PROBE(void *, leader, settings.offsets.task_pid);
    deepest = PROBE(__u32, pid, settings.offsets.pid_level);
    for (__u32 level = 1; level < MAX_PID_LEVELS && level <= deepest; level++) {
        char *upid =
            (char *)pid + settings.offsets.pid_numbers + level * settings.offsets.upid_size;
        void *space = PROBE(void *, upid, settings.offsets.upid_namespace);

        if (PROBE(__u32, space, settings.offsets.namespace_inode) == settings.pid_namespace)
            return PROBE(__u32, upid, settings.offsets.upid_number);
    }
    return 0;
}

/*
 * Whether the kernel has just stopped this event for firing too often. Its only other report of
 * that goes to a ring buffer, which an inherited event that follows its task cannot have.
 */
static __always_inline bool is_throttled(struct bpf_perf_event_data *data)
{
    void *event = PROBE(void *, data, settings.offsets.data_event);

    return PROBE(__u64, event, settings.offsets.event_interrupts) == ~0ULL;
}
