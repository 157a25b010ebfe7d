#include "collect/tables.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

struct tables {
    const struct sampler_maps *maps;
    struct ring_buffer *wakeups;
    pid_fn *wants_unwinding;
    void *context;
    u32_vec closed; /* CPUs */
};

static int on_wakeup(void *context, void *data, size_t size)
{
    const struct tables *tables = context;
    const u64 *message = data;

    if (size == sizeof(*message) && *message != SAMPLE_TABLE_FULL)
        tables->wants_unwinding(tables->context, *message);
    return 0;
}

int tables__new(const struct sampler_maps *maps, pid_fn *wants_unwinding, void *context,
                struct tables **out, struct error *error)
{
    struct tables *tables = xcalloc(1, sizeof(*tables));
    int result;

    *tables = (struct tables){.maps = maps, .wants_unwinding = wants_unwinding, .context = context};
    tables->wakeups = ring_buffer__new(maps->wakeups, on_wakeup, tables, NULL);
    *out = tables->wakeups ? tables : NULL;
    if (*out)
        return 0;
    result = error__errno(error, "cannot map the sampling program's ring");
    free(tables);
    return result;
}

void tables__free(struct tables *tables)
{
    if (!tables)
        return;
    ring_buffer__free(tables->wakeups);
    vec_free(&tables->closed);
    free(tables);
}

void tables__take_wakeups(struct tables *tables)
{
    ring_buffer__consume(tables->wakeups);
}

/* Interrupts `cpu` until it is found between samples. An offline CPU is in none. */
static int wait_until_quiet(const struct tables *tables, u32 cpu, struct error *error)
{
    LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

    do {
        if (bpf_prog_test_run_opts(tables->maps->is_busy_program, &run) != 0)
            return errno == ENXIO ? 0 : error__errno(error, "cannot switch CPU %u's table", cpu);
    } while (run.retval);
    return 0;
}

int tables__close(struct tables *tables, bool even_in_use, struct error *error)
{
    tables->closed.count = 0;
    for (u32 cpu = 0; cpu < tables->maps->sizes.cpus; cpu++) {
        struct sample_cpu *state = &tables->maps->cpus[cpu];
        u64 oldest = state->drained;
        int result;

        if (LOAD(state->generation) <= oldest &&
            (!even_in_use || !LOAD(state->usage[oldest % 2].cells)))
            continue;
        STORE(state->retired, oldest + 1);
        result = wait_until_quiet(tables, cpu, error);
        if (result)
            return result;
        vec_push(&tables->closed, cpu);
    }
    return 0;
}

void tables__read(struct tables *tables, table_fn *visit, void *context)
{
    const struct sampler_maps *maps = tables->maps;

    vec_for_each (cpu, &tables->closed) {
        struct sample_cpu *state = &maps->cpus[*cpu];
        size_t half = state->drained % 2, number = (size_t)*cpu * 2 + half;
        struct table_view view = {
            .cells = maps->cells + number * maps->sizes.cells,
            .contexts = maps->contexts + number * maps->sizes.contexts,
            .words = maps->sizes.words ? maps->words + number * maps->sizes.words : NULL,
            .usage = state->usage[half],
        };

        visit(context, &view);
        state->usage[half] = (struct sample_usage){0};
        STORE(state->drained, state->drained + 1);
    }
    tables->closed.count = 0;
}

struct sample_counters tables__counters(const struct tables *tables, u32 event)
{
    struct sample_counters sum = {0};

    for (u32 cpu = 0; cpu <= tables->maps->sizes.cpus; cpu++) {
        const struct sample_counters *counters = &tables->maps->cpus[cpu].events[event];

        sum.fired += LOAD(counters->fired);
        sum.lost += LOAD(counters->lost);
        sum.lost_weight += LOAD(counters->lost_weight);
        sum.throttles += LOAD(counters->throttles);
        sum.skipped_weight += LOAD(counters->skipped_weight);
    }
    return sum;
}

u64 tables__run_time(const struct tables *tables)
{
    u64 sum = 0;

    for (u32 cpu = 0; cpu < tables->maps->sizes.cpus; cpu++)
        sum += LOAD(tables->maps->cpus[cpu].run_time);
    return sum;
}

void tables__thin_out(struct tables *tables, u32 divisor)
{
    for (u32 cpu = 0; cpu < tables->maps->sizes.cpus; cpu++)
        STORE(tables->maps->cpus[cpu].divisor, divisor);
}
