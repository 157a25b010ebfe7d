#include "collect/calls_events.h"

#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/cpus.h"
#include "collect/proc_maps.h"
#include "symbols/cursor.h"
#include "util/clock.h"
#include "util/file.h"

#define RING_PAGES 16

/* Where fields are in the records, after the header. */
enum {
    PID_AT = 0,
    PARENT_AT = 4,
    TASK_TID_AT = 8,
    INODE_AT = 40,
    PATH_AT = 64
};

struct ring {
    int fd; /* of the event that owns it */
    struct perf_event_mmap_page *page;
};

struct task_events {
    int epoll;
    VEC(int) fds;
    VEC(struct ring) rings;
    VEC(struct task_event) held; /* read, but later than what other rings may yet get */
};

static size_t ring_size(void)
{
    return (size_t)(1 + RING_PAGES) * getpagesize();
}

static int watch_thread(struct task_events *events, u32 tid, u32 cpu, struct ring *ring)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .inherit = true,
        .exclude_kernel = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = 1,
    };
    int fd = syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    void *page;

    if (fd < 0)
        return errno == ESRCH ? 0 : -1;
    vec_push(&events->fds, fd);
    if (ring->page)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
    page = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return -1;
    *ring = (struct ring){fd, page};
    /* By edge, because the event of a thread that has ended is always readable. */
    return epoll_ctl(events->epoll, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static int watch_process(struct task_events *events, u32 pid, const u32_vec *cpus,
                         struct error *error)
{
    u32_vec threads = {0};
    int result = 0;

    proc__list_threads(pid, &threads);
    for (size_t i = 0; i < threads.count * cpus->count && !result; i++)
        if (watch_thread(events, threads.items[i / cpus->count], cpus->items[i % cpus->count],
                         &events->rings.items[i % cpus->count]))
            result = error__errno(error, "cannot watch process %u", pid);
    vec_free(&threads);
    return result;
}

int task_events__new(const u32_vec *pids, struct task_events **result, struct error *error)
{
    struct task_events *events = xcalloc(1, sizeof(*events));
    u32_vec cpus = {0};
    int status;

    events->epoll = epoll_create1(EPOLL_CLOEXEC);
    status = cpus__list("online", &cpus, error);
    vec_resize(&events->rings, cpus.count);
    for (size_t i = 0; i < pids->count && !status; i++)
        status = watch_process(events, pids->items[i], &cpus, error);
    vec_free(&cpus);
    if (status) {
        task_events__free(events);
        events = NULL;
    }
    *result = events;
    return status;
}

void task_events__free(struct task_events *events)
{
    if (!events)
        return;
    vec_for_each (ring, &events->rings)
        if (ring->page)
            munmap(ring->page, ring_size());
    vec_for_each (fd, &events->fds)
        file__close(fd);
    vec_for_each (event, &events->held)
        free(event->path);
    file__close(&events->epoll);
    vec_free(&events->rings);
    vec_free(&events->fds);
    vec_free(&events->held);
    free(events);
}

int task_events__fd(const struct task_events *events)
{
    return events->epoll;
}

static void hold(struct task_events *events, const struct perf_event_header *header,
                 struct bytes body)
{
    struct task_event event = {
        .pid = bytes__number(body, PID_AT, sizeof(u32)),
        .parent = bytes__number(body, PARENT_AT, sizeof(u32)),
        .time = bytes__number(body, body.size - sizeof(u64), sizeof(u64)),
    };
    bool is_main_thread = event.pid == bytes__number(body, TASK_TID_AT, sizeof(u32));

    if (header->type == PERF_RECORD_FORK && is_main_thread) {
        event.kind = TASK_FORKED;
    } else if (header->type == PERF_RECORD_EXIT && is_main_thread) {
        event.kind = TASK_ENDED;
    } else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        event.kind = TASK_EXECUTED;
    } else if (header->type == PERF_RECORD_MMAP2) {
        event.kind = TASK_MAPPED;
        event.inode = bytes__number(body, INODE_AT, sizeof(u64));
        event.path = xstrdup(bytes__string(body, PATH_AT));
    } else if (header->type == PERF_RECORD_LOST) {
        event.kind = TASK_EVENTS_LOST;
    } else {
        return;
    }
    vec_push(&events->held, event);
}

static void drain(struct task_events *events, struct perf_event_mmap_page *page)
{
    u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), size = head - page->data_tail;
    u64 start = page->data_tail % page->data_size, first = min_u64(size, page->data_size - start);
    const u8 *data = (const u8 *)page + page->data_offset;
    u8 *copy = xcalloc(size, 1);
    struct perf_event_header header;

    memcpy(copy, data + start, first);
    memcpy(copy + first, data, size - first);
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    for (u64 at = 0; at < size; at += header.size) {
        memcpy(&header, copy + at, sizeof(header));
        hold(events, &header,
             (struct bytes){copy + at + sizeof(header), header.size - sizeof(header)});
    }
    free(copy);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct task_event *)a)->time, ((const struct task_event *)b)->time);
}

void task_events__read(struct task_events *events, task_event_fn *visit, void *context)
{
    struct epoll_event ready[64];
    size_t kept = 0;
    u64 horizon;

    epoll_wait(events->epoll, ready, ARRAY_SIZE(ready), 0);
    horizon = clock__monotonic();
    vec_for_each (ring, &events->rings)
        if (ring->page)
            drain(events, ring->page);
    vec_sort(&events->held, compare_times);
    vec_for_each (event, &events->held) {
        if (event->time > horizon) {
            events->held.items[kept++] = *event;
        } else {
            visit(context, event);
            free(event->path);
        }
    }
    events->held.count = kept;
}
