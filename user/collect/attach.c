#include "collect/attach.h"

#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/cpus.h"
#include "collect/proc_maps.h"
#include "util/clock.h"
#include "util/log.h"

#define RETRY_FOR (SECOND / 2)

struct attachment {
    struct attach_parts parts;
    u32_vec pids;    /* of the named processes, or of the named threads' processes */
    u32_vec threads; /* named, and still running */
    VEC(int) exits;  /* pidfds of named processes that still run */
    u32 uncertain;
};

static int no_such_task(const struct target *target, u32 id, struct error *error)
{
    return error__set(error, ESRCH, "there is no %s %u; 'ps -eL' lists those that run",
                      target->kind == TARGET_THREADS ? "thread" : "process", id);
}

int attach__check_target(const struct target *target, const u32_vec *present, struct error *error)
{
    vec_for_each (id, &target->ids)
        if (proc__status_number(*id, "Tgid") <= 0)
            return no_such_task(target, *id, error);
    vec_for_each (cpu, &target->cpus)
        if (!u32_vec__has(present, *cpu))
            return error__usage(error, "there is no CPU %u; this machine's last is %u", *cpu,
                                *vec_last(present));
    return 0;
}

static void list_threads(const u32_vec *pids, u32_vec *all)
{
    u32_vec threads = {0};

    all->count = 0;
    vec_for_each (pid, pids) {
        proc__list_threads(*pid, &threads);
        vec_for_each (tid, &threads)
            vec_push(all, *tid);
    }
    u32_vec__sort(all);
    vec_free(&threads);
}

/* Every thread's mappings matter, even if only some threads are sampled. */
static int open_threads(struct attachment *attachment, const u32_vec *threads, struct error *error)
{
    const struct attach_parts *parts = &attachment->parts;
    bool all = parts->target->kind == TARGET_PROCESSES;

    attachment->threads.count = 0;
    vec_for_each (tid, threads) {
        int result = sideband__follow_thread(parts->sideband, *tid, FOLLOW_DESCENDANTS, error);

        if (!result && (all || u32_vec__has(&parts->target->ids, *tid))) {
            result = counters__open_thread(parts->counters, *tid,
                                           all ? FOLLOW_DESCENDANTS : FOLLOW_THREAD, error);
            if (!result)
                vec_push(&attachment->threads, *tid);
        }
        if (result && result != -ESRCH)
            return result;
    }
    return attachment->threads.count
               ? 0
               : no_such_task(parts->target, *parts->target->ids.items, error);
}

/*
 * A thread that starts meanwhile may have inherited all of its creator's events, some or none, and
 * nothing tells which. Opening it too could count it twice, so start afresh until none appears.
 */
static int open_until_stable(struct attachment *attachment, struct error *error)
{
    u32_vec before = {0}, after = {0};
    u64 give_up = clock__monotonic() + RETRY_FOR;
    int result;

    do {
        counters__close(attachment->parts.counters, NONE);
        sideband__forget_threads(attachment->parts.sideband);
        list_threads(&attachment->pids, &before);
        result = open_threads(attachment, &before, error);
        list_threads(&attachment->pids, &after);
        attachment->uncertain = 0;
        vec_for_each (tid, &after)
            attachment->uncertain += !u32_vec__has(&before, *tid);
    } while (!result && attachment->uncertain && clock__monotonic() < give_up);
    vec_free(&before);
    vec_free(&after);
    return result;
}

static int watch_exit(struct attachment *attachment, u32 pid, struct error *error)
{
    struct epoll_event readable = {.events = EPOLLIN, .data.u64 = attachment->parts.exit_tag};
    int fd = syscall(SYS_pidfd_open, pid, 0);

    if (fd < 0 && errno == ESRCH)
        return 0;
    if (fd >= 0)
        vec_push(&attachment->exits, fd);
    if (fd < 0 || epoll_ctl(attachment->parts.epoll, EPOLL_CTL_ADD, fd, &readable) != 0)
        return error__errno(error, "cannot watch process %u", pid);
    return 0;
}

static int attach_to_tasks(struct attachment *attachment, struct error *error)
{
    const struct target *target = attachment->parts.target;
    int result;

    vec_for_each (id, &target->ids) {
        s64 pid = proc__status_number(*id, "Tgid");

        if (pid > 0)
            vec_push(&attachment->pids, pid);
    }
    u32_vec__sort(&attachment->pids);
    result = open_until_stable(attachment, error);
    for (size_t i = 0; i < attachment->pids.count && !result; i++) {
        spaces__read_proc(attachment->parts.spaces, attachment->pids.items[i]);
        result = watch_exit(attachment, attachment->pids.items[i], error);
    }
    return result;
}

/* Gives -ENODEV for a CPU that is offline. */
static int open_sampling(struct attachment *attachment, u32 cpu, struct error *error)
{
    const struct attach_parts *parts = &attachment->parts;

    if (!cpus__allow(&parts->target->cpus, cpu))
        return 0;
    counters__close(parts->counters, cpu);
    return counters__open_cpu(parts->counters, cpu, error);
}

/* The side band follows every CPU, since a process may map a file on one and run on another. */
static int follow_cpus(struct attachment *attachment, u32_vec *added, struct error *error)
{
    const struct attach_parts *parts = &attachment->parts;

    vec_for_each (cpu, parts->present) {
        int result;

        if (sideband__follows_cpu(parts->sideband, *cpu))
            continue;
        result = sideband__follow_cpu(parts->sideband, *cpu, error);
        if (!result)
            result = open_sampling(attachment, *cpu, error);
        if (!result)
            vec_push(added, *cpu);
        else if (result != -ENODEV)
            return result;
    }
    return 0;
}

static int attach_to_cpus(struct attachment *attachment, struct error *error)
{
    u32_vec ids = {0};
    int result = follow_cpus(attachment, &ids, error);

    if (!result && proc__list_processes(&ids) == 0) {
        vec_for_each (pid, &ids) {
            struct space *space = spaces__read_proc(attachment->parts.spaces, *pid);

            if (space)
                space->is_dormant = true;
        }
    }
    vec_free(&ids);
    return result;
}

static int open_target(struct attachment *attachment, u32 command, struct error *error)
{
    const struct attach_parts *parts = &attachment->parts;
    int result;

    if (parts->target->kind == TARGET_CPUS)
        return attach_to_cpus(attachment, error);
    if (parts->target->kind != TARGET_COMMAND)
        return attach_to_tasks(attachment, error);
    result = sideband__follow_thread(parts->sideband, command, FOLLOW_FROM_EXEC, error);
    return result ? result
                  : counters__open_thread(parts->counters, command, FOLLOW_FROM_EXEC, error);
}

int attach__new(const struct attach_parts *parts, u32 command, struct attachment **out,
                struct error *error)
{
    struct attachment *attachment = xcalloc(1, sizeof(*attachment));
    u32_vec online = {0};
    int result = cpus__list("online", &online, error);

    attachment->parts = *parts;
    vec_for_each (cpu, &parts->target->cpus)
        if (!result && !u32_vec__has(&online, *cpu))
            log__warning("CPU %u is offline; it will be recorded if it comes online", *cpu);
    if (!result)
        result = counters__open_shared(parts->counters, &online, error);
    if (!result)
        result = open_target(attachment, command, error);
    if (result) {
        attach__free(attachment);
        attachment = NULL;
    }
    vec_free(&online);
    *out = attachment;
    return result;
}

void attach__free(struct attachment *attachment)
{
    if (!attachment)
        return;
    vec_for_each (fd, &attachment->exits)
        close(*fd);
    vec_free(&attachment->exits);
    vec_free(&attachment->threads);
    vec_free(&attachment->pids);
    free(attachment);
}

u32 attach__uncertain_threads(const struct attachment *attachment)
{
    return attachment->parts.target->kind == TARGET_PROCESSES ? attachment->uncertain : 0;
}

void attach__note_exit(struct attachment *attachment, u32 tid)
{
    u32_vec *threads = &attachment->threads;

    if (attachment->parts.target->kind != TARGET_THREADS)
        return;
    for (size_t i = 0; i < threads->count; i++)
        if (threads->items[i] == tid)
            threads->items[i] = threads->items[--threads->count];
}

bool attach__has_ended(struct attachment *attachment)
{
    size_t kept = 0;

    if (!attachment->pids.count)
        return false;
    vec_for_each (fd, &attachment->exits) {
        if (poll(&(struct pollfd){.fd = *fd, .events = POLLIN}, 1, 0) > 0) {
            epoll_ctl(attachment->parts.epoll, EPOLL_CTL_DEL, *fd, NULL);
            close(*fd);
        } else {
            attachment->exits.items[kept++] = *fd;
        }
    }
    attachment->exits.count = kept;
    return !kept || !attachment->threads.count;
}

int attach__follow_hotplug(struct attachment *attachment, u32_vec *returned, struct error *error)
{
    int result;

    if (attachment->parts.target->kind != TARGET_CPUS)
        return 0;
    result = follow_cpus(attachment, returned, error);
    counters__enable(attachment->parts.counters);
    return result;
}

int attach__reopen_cpus(struct attachment *attachment, struct error *error)
{
    vec_for_each (cpu, attachment->parts.present) {
        int result = open_sampling(attachment, *cpu, error);

        if (result && result != -ENODEV)
            return result;
        counters__enable(attachment->parts.counters);
    }
    return 0;
}
