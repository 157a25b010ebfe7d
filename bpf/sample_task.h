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

/* A field of an object reached from current_task(): a plain load where the verifier knows types. */
#define FIELD(type, object, offset)                                                                \
    (settings.modern ? *(type *)((char *)(object) + (offset)) : PROBE(type, object, offset))

static __always_inline void *current_task(void)
{
    return settings.modern ? (void *)bpf_get_current_task_btf() : (void *)bpf_get_current_task();
}

static __always_inline void *task_mm(void *task)
{
    return FIELD(void *, task, settings.offsets.task_mm);
}

static __always_inline __u32 layout_stamp(void *task)
{
    void *mm;

    if (settings.offsets.mm_layout != SAMPLE_ABSENT) {
        mm = task_mm(task);
        return mm ? FIELD(__u32, mm, settings.offsets.mm_layout) : 0;
    }
    /* A loader reads a library's header before it maps the library. */
    if (settings.offsets.task_reads != SAMPLE_ABSENT)
        return FIELD(__u32, task, settings.offsets.task_reads);
    return 0;
}

/* Four loads are cheaper than a call, where returns are guarded against speculation. */
static __always_inline __u64 cgroup_id(void *task)
{
    void *object;

    if (!settings.modern || settings.offsets.node_id == SAMPLE_ABSENT)
        return bpf_get_current_cgroup_id();
    object = FIELD(void *, task, settings.offsets.task_cgroups);
    if (object)
        object = FIELD(void *, object, settings.offsets.css_set_cgroup);
    if (object)
        object = FIELD(void *, object, settings.offsets.cgroup_node);
    return object ? FIELD(__u64, object, settings.offsets.node_id) : 0;
}

/* Fills in everything but `time` and `pid`, which cost more and do not tell contexts apart. */
static __always_inline void read_context(struct sample_context *context)
{
    void *task = current_task();
    void *leader = FIELD(void *, task, settings.offsets.task_leader);

    context->start_time = leader ? FIELD(__u64, leader, settings.offsets.task_start_time) : 0;
    context->exec_id = FIELD(__u64, task, settings.offsets.task_exec_id);
    context->layout = layout_stamp(task);
    context->comm[0] = FIELD(__u64, task, settings.offsets.task_comm);
    context->comm[1] = FIELD(__u64, task, settings.offsets.task_comm + 8);
    context->cgroup = cgroup_id(task);
    context->tgid = FIELD(__u32, task, settings.offsets.task_tgid);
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
