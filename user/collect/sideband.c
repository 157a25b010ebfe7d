#include "collect/sideband.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "util/file.h"
#include "util/text.h"

#define RING_BYTES (256U << 10)
#define FULL_MARGIN 512 /* room for a record with a long path */
#define WHAT "the event that reports mappings"

struct ring {
    u32 cpu;
    int owner;  /* an idle event on this process, so the ring outlives every target */
    int on_cpu; /* the event that follows the CPU, or -1 */
    struct perf_event_mmap_page *page;
    bool overflowed; /* it was found full, and the kernel has not yet said what that cost */
};

/* A record that was copied out of its ring. */
struct pending {
    u64 time;
    size_t offset;
};

typedef VEC(char) byte_vec;

struct sideband {
    VEC(struct ring) rings;
    VEC(int) on_threads;
    size_t page_size;
    bool build_ids; /* Linux 5.12 */
    byte_vec bytes, spare;
    VEC(struct pending) pending;
    u64 latest, lost;
    bool dropped;
};

struct task_record {
    struct perf_event_header header;
    u32 pid, ppid, tid, ptid;
};

struct comm_record {
    struct perf_event_header header;
    u32 pid, tid;
};

struct lost_record {
    struct perf_event_header header;
    u64 id, lost;
};

struct ksymbol_record {
    struct perf_event_header header;
    u64 start;
    u32 length;
    u16 type, flags;
    char name[];
};

struct mmap2_record {
    struct perf_event_header header;
    u32 pid, tid;
    u64 start, length, offset;
    union {
        struct {
            u32 major, minor;
            u64 inode, generation;
        };
        struct {
            u8 build_id_size, reserved[3], build_id[20];
        };
    };
    u32 protection, flags;
    char path[];
};

static struct perf_event_attr dummy_attr(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_kernel = true,
        .disabled = true,
    };
}

static int open_ring(struct sideband *sideband, u32 cpu, bool prompt, struct error *error)
{
    struct perf_event_attr attr = dummy_attr();
    struct ring ring = {.cpu = cpu, .on_cpu = -1};

    attr.watermark = true;
    attr.wakeup_watermark = prompt ? 1 : RING_BYTES / 4;
    ring.owner = perf__open(&attr, (struct perf_place){0, cpu, false}, -1);
    if (ring.owner < 0)
        return perf__refused(error, ring.owner, WHAT);
    ring.page = mmap(NULL, sideband->page_size + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                     ring.owner, 0);
    if (ring.page == MAP_FAILED) {
        file__close(&ring.owner);
        return error__errno(error, "cannot map a ring for the side band (raise ulimit -l or "
                                   "kernel.perf_event_mlock_kb)");
    }
    vec_push(&sideband->rings, ring);
    return 0;
}

int sideband__new(const u32_vec *cpus, bool prompt, int epoll, u64 tag, struct sideband **out,
                  struct error *error)
{
    struct sideband *sideband = xcalloc(1, sizeof(*sideband));
    struct epoll_event readable = {.events = EPOLLIN, .data.u64 = tag};
    int result = 0;

    sideband->page_size = getpagesize();
    sideband->build_ids = true;
    for (size_t i = 0; i < cpus->count && !result; i++) {
        result = open_ring(sideband, cpus->items[i], prompt, error);
        if (!result && epoll_ctl(epoll, EPOLL_CTL_ADD, sideband->rings.items[i].owner, &readable))
            result = error__errno(error, "cannot wait for the side band");
    }
    if (result) {
        sideband__free(sideband);
        sideband = NULL;
    }
    *out = sideband;
    return result;
}

void sideband__forget_threads(struct sideband *sideband)
{
    vec_for_each (fd, &sideband->on_threads)
        close(*fd);
    vec_free(&sideband->on_threads);
}

void sideband__free(struct sideband *sideband)
{
    if (!sideband)
        return;
    sideband__forget_threads(sideband);
    vec_for_each (ring, &sideband->rings) {
        file__close(&ring->on_cpu);
        munmap(ring->page, sideband->page_size + RING_BYTES);
        close(ring->owner);
    }
    vec_free(&sideband->rings);
    vec_free(&sideband->bytes);
    vec_free(&sideband->spare);
    vec_free(&sideband->pending);
    free(sideband);
}

/* Returns the descriptor of an event that writes to `ring`, or a negative errno. */
static int open_reporter(struct sideband *sideband, const struct ring *ring, int pid,
                         enum follow follow)
{
    struct perf_event_attr attr = dummy_attr();
    struct perf_place place = {pid, ring->cpu, false};
    int fd;

    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.ksymbol = true;
    attr.inherit = follow != FOLLOW_THREAD;
    attr.enable_on_exec = follow == FOLLOW_FROM_EXEC;
    attr.build_id = sideband->build_ids;
    fd = perf__open(&attr, place, -1);
    if (fd == -EINVAL && attr.build_id) {
        attr.build_id = sideband->build_ids = false;
        fd = perf__open(&attr, place, -1);
    }
    if (fd >= 0 && (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner) != 0 ||
                    (!attr.enable_on_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))) {
        file__close(&fd);
        return errno == ENODEV && pid > 0 ? -ESRCH : error__negative(-errno);
    }
    return fd;
}

int sideband__follow_thread(struct sideband *sideband, u32 tid, enum follow follow,
                            struct error *error)
{
    vec_for_each (ring, &sideband->rings) {
        int fd = open_reporter(sideband, ring, tid, follow);

        if (fd < 0)
            return perf__refused(error, fd, WHAT);
        vec_push(&sideband->on_threads, fd);
    }
    return 0;
}

static int compare_ring_cpu(const void *cpu, const void *ring)
{
    return COMPARE(*(const u32 *)cpu, ((const struct ring *)ring)->cpu);
}

static struct ring *find_ring(struct sideband *sideband, u32 cpu)
{
    return bsearch(&cpu, sideband->rings.items, sideband->rings.count, sizeof(struct ring),
                   compare_ring_cpu);
}

int sideband__follow_cpu(struct sideband *sideband, u32 cpu, struct error *error)
{
    struct ring *ring = find_ring(sideband, cpu);
    int fd = ring ? open_reporter(sideband, ring, -1, FOLLOW_THREAD) : -ENODEV;

    if (fd < 0)
        return perf__refused(error, fd, WHAT);
    file__close(&ring->on_cpu);
    ring->on_cpu = fd;
    return 0;
}

bool sideband__follows_cpu(struct sideband *sideband, u32 cpu)
{
    struct ring *ring = find_ring(sideband, cpu);
    struct perf_reading first, next;

    if (!ring || ring->on_cpu < 0)
        return false;
    /* A live event's time moves between two reads, unless the kernel's clock is coarse. */
    for (int tries = 0; tries < 3 && perf__read(ring->on_cpu, tries ? &next : &first); tries++) {
        if (tries && next.enabled != first.enabled)
            return true;
        if (tries == 1)
            usleep(10000);
    }
    file__close(&ring->on_cpu);
    return false;
}

static void note_overflow(struct sideband *sideband, struct ring *ring)
{
    sideband->lost += !ring->overflowed;
    sideband->dropped = ring->overflowed = true;
}

static void copy_ring(struct sideband *sideband, struct ring *ring)
{
    u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    size_t size = head - ring->page->data_tail, start = ring->page->data_tail % RING_BYTES;
    size_t before_wrap = min_u64(size, RING_BYTES - start), offset = sideband->bytes.count;
    const char *data = (const char *)ring->page + sideband->page_size;

    if (!size)
        return;
    vec_reserve(&sideband->bytes, offset + size);
    memcpy(sideband->bytes.items + offset, data + start, before_wrap);
    memcpy(sideband->bytes.items + offset + before_wrap, data, size - before_wrap);
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
    sideband->bytes.count += size;
    while (offset < sideband->bytes.count) {
        const struct perf_event_header *header = (void *)(sideband->bytes.items + offset);
        u64 time = *(const u64 *)((const char *)header + header->size - sizeof(u64));

        if (header->type == PERF_RECORD_LOST) {
            note_overflow(sideband, ring);
            sideband->lost += ((const struct lost_record *)header)->lost - 1;
            ring->overflowed = false;
        } else {
            vec_push(&sideband->pending, (struct pending){time, offset});
            sideband->latest = max_u64(sideband->latest, time);
        }
        offset += header->size;
    }
    /* The kernel reports a loss only with its next record, which may never come. */
    if (RING_BYTES - size < FULL_MARGIN)
        note_overflow(sideband, ring);
}

static struct side_mapping decode_mapping(const struct mmap2_record *map)
{
    struct side_mapping mapping = {.start = map->start,
                                   .end = map->start + map->length,
                                   .offset = map->offset,
                                   .path = map->path};

    if (map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        text__write_hex(map->build_id, min_u64(map->build_id_size, sizeof(map->build_id)),
                        mapping.build_id);
    } else {
        mapping.device = makedev(map->major, map->minor);
        mapping.inode = map->inode;
    }
    return mapping;
}

static bool decode(const struct perf_event_header *header, struct side_record *record)
{
    const struct task_record *task = (const void *)header;
    const struct comm_record *comm = (const void *)header;
    const struct ksymbol_record *code = (const void *)header;

    if (header->type == PERF_RECORD_KSYMBOL) {
        record->kind = SIDE_KERNEL_CODE;
        record->mapping = (struct side_mapping){
            .start = code->start, .end = code->start + code->length, .path = code->name};
        return true; /* an unloading too, which is the only word of code older than the recording */
    }
    if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
        record->kind = header->type == PERF_RECORD_FORK ? SIDE_FORK : SIDE_EXIT;
        record->pid = task->pid;
        record->tid = task->tid;
        record->parent = task->ppid;
        return true;
    }
    if (header->type == PERF_RECORD_MMAP2) {
        record->kind = SIDE_MAP;
        record->mapping = decode_mapping((const void *)header);
    } else if (header->type == PERF_RECORD_COMM && (header->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        record->kind = SIDE_EXEC;
    } else {
        return false;
    }
    record->pid = comm->pid;
    record->tid = comm->tid;
    return true;
}

static int compare_pending(const void *a, const void *b)
{
    const struct pending *x = a, *y = b;

    return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->offset, y->offset);
}

/* Visits the pending records up to `horizon`, and keeps the later ones. */
static void deliver(struct sideband *sideband, u64 horizon, side_fn *visit, void *context)
{
    byte_vec kept = sideband->spare;
    size_t count = 0;

    kept.count = 0;
    vec_sort(&sideband->pending, compare_pending);
    vec_for_each (pending, &sideband->pending) {
        const struct perf_event_header *header = (void *)(sideband->bytes.items + pending->offset);
        struct side_record record = {.time = pending->time};

        if (pending->time > horizon) {
            sideband->pending.items[count++] = (struct pending){pending->time, kept.count};
            vec_reserve(&kept, kept.count + header->size);
            memcpy(kept.items + kept.count, header, header->size);
            kept.count += header->size;
        } else if (decode(header, &record)) {
            visit(context, &record);
        }
    }
    sideband->pending.count = count;
    sideband->spare = sideband->bytes;
    sideband->bytes = kept;
}

bool sideband__read(struct sideband *sideband, side_fn *visit, void *context)
{
    sideband->dropped = false;
    /*
     * A record's cause may reach one ring after that ring was read, and the record another ring
     * before it is. So a second pass fetches whatever preceded the records of the first. What only
     * the second pass saw waits for another round.
     */
    for (int round = 0; round == 0 || (round < 4 && sideband->pending.count); round++) {
        u64 horizon;

        vec_for_each (ring, &sideband->rings)
            copy_ring(sideband, ring);
        horizon = sideband->latest;
        vec_for_each (ring, &sideband->rings)
            copy_ring(sideband, ring);
        deliver(sideband, horizon, visit, context);
    }
    return !sideband->dropped;
}

u64 sideband__lost(const struct sideband *sideband)
{
    return sideband->lost;
}

u64 sideband__bytes(const struct sideband *sideband)
{
    return sideband->rings.count * (sideband->page_size + RING_BYTES);
}
