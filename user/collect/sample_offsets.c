#include "collect/sample_offsets.h"

#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "collect/advice.h"
#include "collect/kernel_types.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU

/*
 * A counter in mm_struct that moves when a mapping goes away. Linux 6.4 has the first and 6.0 the
 * second; in between, x86 has the third, which counts the TLB flushes that unmapping causes.
 */
static void find_layout_stamp(const struct kernel_types *types, struct sample_settings *settings)
{
    static const char *const fields[] = {"mm_struct.mm_lock_seq", "mm_struct.vmacache_seqnum",
                                         "mm_struct.context.tlb_gen"};
    struct sample_offsets *offsets = &settings->offsets;

    offsets->task_reads = kernel_types__offset(types, "task_struct.ioac.syscr");
    offsets->mm_layout = NONE;
    for (size_t i = 0; i < ARRAY_SIZE(fields) && offsets->mm_layout == NONE; i++) {
        offsets->mm_layout = kernel_types__offset(types, fields[i]);
        settings->layout_is_exact = i == 0 && offsets->mm_layout != NONE;
    }
}

static void find_cgroup_id(const struct kernel_types *types, struct sample_offsets *offsets)
{
    offsets->task_cgroups = kernel_types__offset(types, "task_struct.cgroups");
    offsets->css_set_cgroup = kernel_types__offset(types, "css_set.dfl_cgrp");
    offsets->cgroup_node = kernel_types__offset(types, "cgroup.kn");
    offsets->node_id = kernel_types__offset(types, "kernfs_node.id");
    if (offsets->task_cgroups == NONE || offsets->css_set_cgroup == NONE ||
        offsets->cgroup_node == NONE)
        offsets->node_id = NONE;
}

static int find_offsets(const struct kernel_types *types, struct sample_offsets *offsets,
                        struct error *error)
{
    const struct {
        __u32 *offset;
        const char *field;
    } required[] = {
        {&offsets->task_tgid, "task_struct.tgid"},
        {&offsets->task_leader, "task_struct.group_leader"},
        {&offsets->task_start_time, "task_struct.start_time"},
        {&offsets->task_exec_id, "task_struct.self_exec_id"},
        {&offsets->task_comm, "task_struct.comm"},
        {&offsets->task_mm, "task_struct.mm"},
        {&offsets->task_pid, "task_struct.thread_pid"},
        {&offsets->mm_start_code, "mm_struct.start_code"},
        {&offsets->pid_level, "pid.level"},
        {&offsets->pid_numbers, "pid.numbers"},
        {&offsets->upid_number, "upid.nr"},
        {&offsets->upid_namespace, "upid.ns"},
        {&offsets->namespace_inode, "pid_namespace.ns.inum"},
        {&offsets->data_event, "bpf_perf_event_data_kern.event"},
        {&offsets->event_interrupts, "perf_event.hw.interrupts"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
        *required[i].offset = kernel_types__offset(types, required[i].field);
        if (*required[i].offset == NONE) {
            int result = error__set(error, ENOTSUP, "this kernel has no %s", required[i].field);

            advice__add_kernel(error);
            return result;
        }
    }
    offsets->upid_size = kernel_types__size(types, "upid");
    find_cgroup_id(types, offsets);
    return 0;
}

int sample_offsets__find(struct sample_settings *settings, struct error *error)
{
    struct kernel_types *types;
    struct stat space;
    int result = kernel_types__new(&types, error);

    if (!result)
        result = find_offsets(types, &settings->offsets, error);
    if (!result)
        find_layout_stamp(types, settings);
    kernel_types__free(types);
    if (stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != INITIAL_PID_NAMESPACE)
        settings->pid_namespace = space.st_ino;
    settings->modern =
        libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_task_pt_regs, NULL) > 0;
    return result;
}
