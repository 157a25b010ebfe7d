#include "collect/calls_probes.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/bpf_log.h"
#include "collect/calls_closer.h"
#include "collect/calls_program.h"
#include "collect/kernel_types.h"
#include "collect/perf.h"
#include "util/file.h"

#define UPROBE_TYPE_PATH "/sys/bus/event_source/devices/uprobe/type"
#define ATTACH_UPROBE_MULTI 48 /* BPF_TRACE_UPROBE_MULTI, which is newer than our headers */
#define KERNEL_ENOTSUPP 524
#define MAX_THREADS_IN_PROBES 4096
#define QUIET_WAIT_US 50000

/* The part of union bpf_attr that creates a multi-uprobe link. */
struct multi_link_attr {
    u32 program, target, attach_type, link_flags;
    u64 path, offsets, counter_offsets, cookies;
    u32 count, flags, pid, padding;
};

struct probed_file {
    int fd;
    u64_vec offsets, keys; /* of its sites */
    VEC(int) handers;      /* for single probes, each site's own program */
};

struct calls_probes {
    struct calls_bpf *program;
    bool single;
    int main_array; /* holds the program, for the handers' tail calls */
    u32 uprobe_type;
    VEC(struct probed_file) files;
    struct closer *closer;
};

static int create_link(const struct multi_link_attr *attr)
{
    int fd = syscall(SYS_bpf, BPF_LINK_CREATE, attr, sizeof(*attr));

    return fd < 0 ? -errno : fd;
}

/* Before Linux 6.10 a link for one process sees its main thread only; the same fix refuses pid -1.
 */
static bool has_working_multi_links(void)
{
    const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                       {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
    int program =
        bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing, ARRAY_SIZE(nothing), &options);
    u64 offset = 0;
    struct multi_link_attr attr = {
        .program = program,
        .attach_type = ATTACH_UPROBE_MULTI,
        .path = (uintptr_t)("/"), /* a directory, so that nothing is ever probed */
        .offsets = (uintptr_t)&offset,
        .count = 1,
    };
    bool working = program >= 0 && create_link(&attr) == -EBADF;

    attr.pid = -1;
    working = working && create_link(&attr) == -EINVAL;
    file__close(&program);
    return working;
}

static int read_offsets(struct calls_offsets *offsets, struct error *error)
{
    const struct {
        const char *field;
        u32 *offset;
    } wanted[] = {
        {"task_struct.start_time", &offsets->start_time},
        {"task_struct.self_exec_id", &offsets->self_exec_id},
        {"task_struct.sas_ss_sp", &offsets->sas_ss_sp},
        {"task_struct.sas_ss_size", &offsets->sas_ss_size},
        {"task_struct.thread_pid", &offsets->thread_pid},
        {"task_struct.group_leader", &offsets->group_leader},
        {"pid.level", &offsets->level},
        {"pid.numbers", &offsets->numbers},
    };
    struct kernel_types *types;
    int result = kernel_types__new(&types, error);

    for (size_t i = 0; i < ARRAY_SIZE(wanted) && !result; i++) {
        *wanted[i].offset = kernel_types__offset(types, wanted[i].field);
        if (*wanted[i].offset == NONE)
            result = error__set(error, ENOTSUP, "this kernel has no %s, which timing calls needs",
                                wanted[i].field);
    }
    kernel_types__free(types);
    return result;
}

static int load(struct calls_probes *probes, const struct tracer_options *options,
                size_t site_count, struct error *error)
{
    struct calls_bpf *program = probes->program = calls_bpf__open();
    const struct target *target = options->target;
    int result;

    if (!program)
        return error__errno(error, "cannot open the BPF program");
    result = read_offsets(&program->rodata->offsets, error);
    if (result)
        return result;
    program->rodata->has_cookies = !probes->single;
    program->rodata->only_wanted_threads = target->kind == TARGET_THREADS;
    bpf_map__set_max_entries(program->maps.sites, site_count);
    bpf_map__set_max_entries(program->maps.paths, options->table_size);
    bpf_map__set_max_entries(program->maps.threads, options->table_size);
    bpf_map__set_max_entries(program->maps.wanted_threads, target->ids.count + 1);
    if (probes->single)
        bpf_map__set_max_entries(program->maps.handed_sites, MAX_THREADS_IN_PROBES);
    else
        bpf_program__set_expected_attach_type(program->progs.on_probe, ATTACH_UPROBE_MULTI);
    result = calls_bpf__load(program);
    return result ? bpf_log__refused(error, result, "the BPF program that times calls") : 0;
}

static int prepare_single_probes(struct calls_probes *probes, struct error *error)
{
    int program = bpf_program__fd(probes->program->progs.on_probe), result;
    u32 slot = 0;

    probes->main_array = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "calls_main", sizeof(slot),
                                        sizeof(program), 1, NULL);
    result = probes->main_array < 0
                 ? probes->main_array
                 : bpf_map_update_elem(probes->main_array, &slot, &program, BPF_ANY);
    return result ? bpf_log__refused(error, result, "a BPF map") : 0;
}

int calls_probes__new(const struct tracer_options *options, size_t site_count,
                      struct calls_probes **result, struct error *error)
{
    struct calls_probes *probes = xcalloc(1, sizeof(*probes));
    int status = 0;

    bpf_log__route();
    probes->main_array = -1;
    probes->closer = closer__new();
    probes->single = options->single_probes || !has_working_multi_links();
    probes->uprobe_type = file__read_number(UPROBE_TYPE_PATH, 0);
    if (probes->single && !probes->uprobe_type)
        status = error__set(error, ENOTSUP,
                            "this kernel has no uprobes (" UPROBE_TYPE_PATH
                            " is missing); it must be built with CONFIG_UPROBE_EVENTS");
    if (!status)
        status = load(probes, options, site_count, error);
    if (!status && probes->single)
        status = prepare_single_probes(probes, error);
    if (status) {
        calls_probes__free(probes, false);
        probes = NULL;
    }
    *result = probes;
    return status;
}

void calls_probes__free(struct calls_probes *probes, bool in_background)
{
    if (!probes)
        return;
    closer__free(probes->closer, in_background && probes->single);
    vec_for_each (file, &probes->files) {
        file__close(&file->fd);
        vec_free(&file->offsets);
        vec_free(&file->keys);
        vec_for_each (hander, &file->handers)
            file__close(hander);
        vec_free(&file->handers);
    }
    vec_free(&probes->files);
    file__close(&probes->main_array);
    calls_bpf__destroy(probes->program);
    free(probes);
}

struct calls_bpf *calls_probes__program(const struct calls_probes *probes)
{
    return probes->program;
}

bool calls_probes__are_single(const struct calls_probes *probes)
{
    return probes->single;
}

// clang-format off
#define MOVE(to, from) {BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0}
#define SET(to, value) {BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value}
#define SET_WIDE(to, kind, value)                                                                  \
    {BPF_LD | BPF_DW | BPF_IMM, to, kind, 0, (s32)(value)}, {0, 0, 0, 0, (s32)((u64)(value) >> 32)}
#define STORE(slot, from) {BPF_STX | BPF_DW | BPF_MEM, BPF_REG_10, from, slot, 0}
#define POINT(to, slot) MOVE(to, BPF_REG_10), {BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, slot}
#define CALL(helper) {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper}
// clang-format on

/*
 * Attach cookies are newer than the oldest kernel that profagg runs on. So a single probe runs a
 * program of its own, which notes the site for this thread and jumps to the main one.
 */
static int load_hander(const struct calls_probes *probes, u64 key)
{
    const struct bpf_insn code[] = {
        MOVE(BPF_REG_6, BPF_REG_1),
        CALL(get_current_pid_tgid),
        STORE(-8, BPF_REG_0),
        SET_WIDE(BPF_REG_1, 0, key),
        STORE(-16, BPF_REG_1),
        SET_WIDE(BPF_REG_1, BPF_PSEUDO_MAP_FD, bpf_map__fd(probes->program->maps.handed_sites)),
        POINT(BPF_REG_2, -8),
        POINT(BPF_REG_3, -16),
        SET(BPF_REG_4, BPF_ANY),
        CALL(map_update_elem),
        MOVE(BPF_REG_1, BPF_REG_6),
        SET_WIDE(BPF_REG_2, BPF_PSEUDO_MAP_FD, probes->main_array),
        SET(BPF_REG_3, 0),
        CALL(tail_call),
        SET(BPF_REG_0, 0),
        {.code = BPF_JMP | BPF_EXIT},
    };

    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "calls_site", "GPL", code, ARRAY_SIZE(code), NULL);
}

static int add_site(struct calls_probes *probes, const struct probe_site *site, u32 first_function)
{
    struct probed_file *file = vec_last(&probes->files);
    u64 key = (u64)probes->files.count << CALLS_FILE_SHIFT | site->address;
    struct calls_site role = site->role;

    role.function += first_function;
    vec_push(&file->offsets, site->offset);
    vec_push(&file->keys, key);
    if (probes->single) {
        int hander = load_hander(probes, key);

        if (hander < 0)
            return hander;
        vec_push(&file->handers, hander);
    }
    return bpf_map_update_elem(bpf_map__fd(probes->program->maps.sites), &key, &role, BPF_ANY);
}

int calls_probes__add_file(struct calls_probes *probes, int fd, const struct probe_site *sites,
                           size_t count, u32 first_function, u32 *number, struct error *error)
{
    int result = 0;

    *number = probes->files.count;
    vec_push(&probes->files, (struct probed_file){.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)});
    /* Entries come last, so that a running process never begins a call whose end would be missed.
     */
    for (int entries = 0; entries <= 1; entries++)
        for (size_t i = 0; i < count && !result; i++)
            if ((sites[i].role.arrival == CALLS_ARRIVE_ENTRY) == entries)
                result = add_site(probes, &sites[i], first_function);
    return result ? bpf_log__refused(error, result, "the places to probe") : 0;
}

static int attach_all(const struct calls_probes *probes, const struct probed_file *file,
                      const char *path, u32 pid, probe_fd_vec *fds)
{
    int link = create_link(&(struct multi_link_attr){
        .program = bpf_program__fd(probes->program->progs.on_probe),
        .attach_type = ATTACH_UPROBE_MULTI,
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)file->offsets.items,
        .cookies = (uintptr_t)file->keys.items,
        .count = file->offsets.count,
        .pid = pid,
    });

    if (link < 0)
        return link;
    vec_push(fds, link);
    return 0;
}

static int attach_each(const struct calls_probes *probes, const struct probed_file *file,
                       const char *path, u32 pid, probe_fd_vec *fds)
{
    for (size_t i = 0; i < file->offsets.count; i++) {
        struct perf_event_attr attr = {
            .type = probes->uprobe_type,
            .uprobe_path = (uintptr_t)path,
            .probe_offset = file->offsets.items[i],
        };
        /* The program runs in every thread and on every CPU, whichever the event is for. */
        int event =
            perf__open(&attr, (struct perf_place){pid ? (int)pid : -1, pid ? -1 : 0, false}, -1);

        if (event < 0)
            return event;
        vec_push(fds, event);
        if (ioctl(event, PERF_EVENT_IOC_SET_BPF, file->handers.items[i]) != 0)
            return -errno;
    }
    return 0;
}

int calls_probes__attach(struct calls_probes *probes, u32 number, u32 pid, probe_fd_vec *fds,
                         struct error *error)
{
    const struct probed_file *file = &probes->files.items[number];
    char path[32];
    int result;

    if (!file->offsets.count)
        return 0;
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file->fd);
    result = (probes->single ? attach_each : attach_all)(probes, file, path, pid, fds);
    switch (-result) {
    case 0:
        return 0;
    case ESRCH:
        return error__set(error, ESRCH, "process %u has ended", pid);
    case KERNEL_ENOTSUPP:
        return error__set(error, ENOTSUP,
                          "the kernel cannot probe an instruction of a matching function; "
                          "narrow the globs to leave it out");
    case EMFILE:
        return error__set(error, EMFILE,
                          "too many open files: this kernel takes two for each of %zu probes; "
                          "narrow the globs, or raise ulimit -n",
                          file->offsets.count);
    default:
        return (probes->single ? perf__refused : bpf_log__refused)(error, result, "uprobes");
    }
}

void calls_probes__retire(struct calls_probes *probes, probe_fd_vec *fds)
{
    vec_for_each (fd, fds)
        closer__add(probes->closer, *fd);
    vec_free(fds);
}

void calls_probes__quieten(struct calls_probes *probes)
{
    __atomic_store_n(&probes->program->bss->enabled, 0, __ATOMIC_SEQ_CST);
    /* This waits for an RCU grace period. Kernels with nohz_full refuse it. */
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) != 0)
        usleep(QUIET_WAIT_US);
}
