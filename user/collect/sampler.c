#include "collect/sampler.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/bpf_log.h"
#include "collect/sample_offsets.h"
#include "sample.skel.h"

#define DEFAULT_CELLS 8192
#define CELLS_PER_CONTEXT 4
#define WORDS_PER_CELL 8
#define WAKEUP_BYTES 16384
#define UNWIND_PROCESSES 16384
#define HASH_ENTRY_OVERHEAD 76
#define WHAT "the sampling program"

struct view {
    void *memory;
    size_t size;
};

struct sampler {
    struct sampler_options options;
    struct sampler_maps maps;
    struct sample_bpf *owner; /* has the maps; the programs are loaded from copies of it */
    __u64 *readings;
    VEC(struct view) views;
    struct keyset *programs;
    VEC(int) program_fds;
};

static u32 power_of_two_above(u32 number)
{
    u32 power = 2;

    while (power < number)
        power *= 2;
    return power;
}

static void choose_sizes(const struct sampler_options *options, struct sample_settings *sizes)
{
    u32 group = options->sibling_owners ? 1 + SAMPLE_MAX_SIBLINGS : 1;

    sizes->cpus = options->cpus;
    sizes->cells = max_u64(options->table_size ? options->table_size : DEFAULT_CELLS, group);
    sizes->contexts = sizes->cells / CELLS_PER_CONTEXT + 2;
    sizes->cell_buckets = power_of_two_above(sizes->cells * 2);
    sizes->context_buckets = power_of_two_above(sizes->contexts);
    if (options->stacks != STACKS_NONE)
        sizes->words = max_u64(sizes->cells * WORDS_PER_CELL, group * (1 + SAMPLE_MAX_DEPTH));
}

/* A ring's entries are bytes; a hash table's have a header, a key and a bucket too. */
static u64 entry_bytes(const struct bpf_map *map)
{
    return max_u64(bpf_map__value_size(map), 1) +
           (bpf_map__type(map) == BPF_MAP_TYPE_HASH ? HASH_ENTRY_OVERHEAD : 0);
}

static int size_maps(struct sampler *sampler, struct error *error)
{
    const struct sampler_options *options = &sampler->options;
    const struct sample_settings *sizes = &sampler->maps.sizes;
    __typeof__(&sampler->owner->maps) maps = &sampler->owner->maps;
    u64 cpus = sizes->cpus, siblings = (u64)options->sibling_owners * SAMPLE_MAX_EVENTS;
    const struct {
        struct bpf_map *map;
        u64 entries;
    } wanted[] = {
        {maps->cpus, cpus + 1},
        {maps->cells, cpus * 2 * sizes->cells},
        {maps->contexts, cpus * 2 * sizes->contexts},
        {maps->words, cpus * 2 * sizes->words},
        {maps->bucket_pairs, cpus * (sizes->cell_buckets + sizes->context_buckets) / 2},
        {maps->wakeups, max_u64(WAKEUP_BYTES, getpagesize())},
        {maps->siblings, siblings},
        {maps->readings, siblings},
        {maps->walks, options->stacks != STACKS_NONE ? cpus : 0},
        {maps->unwind_words, sampler->maps.unwind_word_count},
        {maps->unwind_processes, sizes->dwarf ? UNWIND_PROCESSES : 0},
    };

    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        if (wanted[i].entries > INT32_MAX)
            return error__usage(error, "--table-size is too large for this many CPUs; lower it");
        bpf_map__set_max_entries(wanted[i].map, max_u64(wanted[i].entries, 1));
        sampler->maps.bytes += wanted[i].entries * entry_bytes(wanted[i].map);
    }
    return 0;
}

/* Opens the embedded object, to load the sampling program or the other. NULL sets errno. */
static struct sample_bpf *open_object(const struct sampler *sampler, bool sampling)
{
    struct sample_bpf *object = sample_bpf__open();
    bool stacks = sampler->options.stacks != STACKS_NONE;

    if (!object)
        return NULL;
    object->rodata->settings = sampler->maps.sizes;
    bpf_program__set_autoload(object->progs.profagg_is_busy, !sampling);
    bpf_program__set_autoload(object->progs.profagg_address, sampling && !stacks);
    bpf_program__set_autoload(object->progs.profagg_stack, sampling && stacks);
    return object;
}

static void *map_array(struct sampler *sampler, const struct bpf_map *map, int *result)
{
    size_t size = (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

    if (memory == MAP_FAILED) {
        *result = -errno;
        return NULL;
    }
    /* Children that read untrusted files have no business here. */
    madvise(memory, size, MADV_DONTFORK);
    vec_push(&sampler->views, (struct view){memory, size});
    return memory;
}

static int create_maps(struct sampler *sampler, struct error *error)
{
    struct sample_bpf *owner = sampler->owner = open_object(sampler, false);
    struct sampler_maps *maps = &sampler->maps;
    int result = owner ? size_maps(sampler, error) : bpf_log__refused(error, -errno, WHAT);

    if (result)
        return result;
    result = sample_bpf__load(owner);
    if (result)
        return bpf_log__refused(error, result, WHAT);
    maps->cpus = map_array(sampler, owner->maps.cpus, &result);
    maps->cells = map_array(sampler, owner->maps.cells, &result);
    maps->contexts = map_array(sampler, owner->maps.contexts, &result);
    maps->words = map_array(sampler, owner->maps.words, &result);
    maps->unwind_words = map_array(sampler, owner->maps.unwind_words, &result);
    sampler->readings = map_array(sampler, owner->maps.readings, &result);
    maps->unwind_processes = bpf_map__fd(owner->maps.unwind_processes);
    maps->wakeups = bpf_map__fd(owner->maps.wakeups);
    maps->is_busy_program = bpf_program__fd(owner->progs.profagg_is_busy);
    return result ? bpf_log__refused(error, result, WHAT) : 0;
}

int sampler__new(const struct sampler_options *options, struct sampler **out, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof(*sampler));
    struct sample_settings *sizes = &sampler->maps.sizes;
    int result;

    sampler->options = *options;
    sampler->programs = keyset__new(sizeof(struct sampler_program));
    bpf_log__route();
    choose_sizes(options, sizes);
    result = sample_offsets__find(sizes, error);
    if (!sizes->modern && options->stacks == STACKS_DWARF)
        sampler->options.stacks = STACKS_FP;
    sizes->dwarf = sampler->options.stacks == STACKS_DWARF;
    sizes->timed = options->timed;
    sampler->maps.unwind_word_count = sizes->dwarf ? options->unwind_memory / sizeof(u64) : 0;
    if (!result)
        result = create_maps(sampler, error);
    if (result) {
        sampler__free(sampler);
        sampler = NULL;
    }
    *out = sampler;
    return result;
}

void sampler__free(struct sampler *sampler)
{
    if (!sampler)
        return;
    vec_for_each (view, &sampler->views)
        munmap(view->memory, view->size);
    vec_for_each (fd, &sampler->program_fds)
        close(*fd);
    vec_free(&sampler->views);
    vec_free(&sampler->program_fds);
    keyset__free(sampler->programs);
    sample_bpf__destroy(sampler->owner);
    free(sampler);
}

enum profile_stacks sampler__stacks(const struct sampler *sampler)
{
    return sampler->options.stacks;
}

const struct sampler_maps *sampler__maps(const struct sampler *sampler)
{
    return &sampler->maps;
}

static int share_maps(const struct sample_bpf *owner, struct sample_bpf *copy)
{
    struct bpf_map *map;
    int result = 0;

    bpf_object__for_each_map (map, copy->obj) {
        if (!result && !bpf_map__is_internal(map))
            result = bpf_map__reuse_fd(
                map, bpf_object__find_map_fd_by_name(owner->obj, bpf_map__name(map)));
    }
    return result;
}

/* Returns the program's descriptor or a negative errno. */
static int load_program(const struct sampler *sampler, const struct sampler_program *program)
{
    struct sample_bpf *copy = open_object(sampler, true);
    struct sample_settings *settings;
    const struct bpf_program *loaded;
    int result;

    if (!copy)
        return error__negative(-errno);
    loaded = sampler->options.stacks == STACKS_NONE ? copy->progs.profagg_address
                                                    : copy->progs.profagg_stack;
    result = share_maps(sampler->owner, copy);
    settings = &copy->rodata->settings;
    settings->event = program->event;
    settings->may_throttle = program->may_throttle;
    settings->sibling_slot = program->sibling_owner;
    settings->sibling_count = program->sibling_count;
    memcpy(settings->siblings, program->siblings, sizeof(settings->siblings));
    if (!result)
        result = sample_bpf__load(copy);
    if (!result) {
        result = fcntl(bpf_program__fd(loaded), F_DUPFD_CLOEXEC, 0);
        if (result < 0)
            result = -errno;
    }
    sample_bpf__destroy(copy);
    return result;
}

int sampler__attach(struct sampler *sampler, const struct sampler_program *program, int event_fd,
                    struct error *error)
{
    u32 index = keyset__find(sampler->programs, program);

    if (index == NONE) {
        int fd = load_program(sampler, program);

        if (fd < 0)
            return bpf_log__refused(error, fd, WHAT);
        index = keyset__add(sampler->programs, program, NULL);
        vec_push(&sampler->program_fds, fd);
    }
    /* libbpf's own attach would also enable the event, which must wait for the exec. */
    if (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, sampler->program_fds.items[index]) != 0)
        return error__errno(error, "cannot attach " WHAT " to its event");
    return 0;
}

int sampler__set_sibling(struct sampler *sampler, u32 owner, u32 event, int event_fd,
                         struct error *error)
{
    u32 slot = owner * SAMPLE_MAX_EVENTS + event;

    sampler->readings[slot] = 0;
    if (bpf_map_update_elem(bpf_map__fd(sampler->owner->maps.siblings), &slot, &event_fd, BPF_ANY))
        return error__errno(error, "cannot let a group's leader read its members (drop :S)");
    return 0;
}
