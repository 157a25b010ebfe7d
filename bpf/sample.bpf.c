/*
 * The programs that run at each sample. The loader loads one copy for each event, since a child
 * task inherits an event's program but not its cookie. They return 0, so the kernel writes no
 * record.
 */
#include "bpf/sample_table.h"

/* The kernel offers the helpers that read tasks and stacks only under a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline void count(struct sample_cpu *state, __u32 cpu, __u64 key, bool has_context,
                                  __u64 event, __u64 weight, const struct walk *walk)
{
    struct sample_counters *counters = &state->events[event % SAMPLE_MAX_EVENTS];

    counters->fired++;
    if (!likely(has_context && add_to_table(state, cpu, key, event, weight, walk))) {
        counters->lost++;
        counters->lost_weight += weight;
    }
}

/* How much a sibling has counted since the leader's previous sample. */
static __always_inline __u64 sibling_growth(__u32 cpu, __u32 sibling)
{
    __u32 owner = settings.sibling_slot == SAMPLE_ABSENT ? cpu : settings.sibling_slot;
    __u32 slot = owner * SAMPLE_MAX_EVENTS + settings.siblings[sibling];
    __u64 *previous = readings_at(slot), growth;
    struct bpf_perf_event_value now;

    if (!previous || (int)bpf_perf_event_read_value(&siblings, slot, &now, sizeof(now)))
        return 0;
    growth = now.counter - *previous;
    *previous = now.counter;
    return growth;
}

/* Whether to leave this sample out. Its weight then goes to the next one that is kept. */
static __always_inline bool thin_out(struct sample_cpu *state, __u64 *weight)
{
    struct sample_counters *counters = &state->events[settings.event % SAMPLE_MAX_EVENTS];

    *weight += counters->skipped_weight;
    if (++counters->skipped < state->divisor) {
        counters->skipped_weight = *weight;
        return true;
    }
    counters->skipped = counters->skipped_weight = 0;
    return false;
}

static __always_inline void take_sample(struct bpf_perf_event_data *data, struct sample_cpu *state,
                                        __u32 cpu, __u64 weight, struct walk *walk)
{
    __u64 key = REG_IP(&data->regs);
    bool has_context;

    if (walk) {
        take_stack(data, walk, cpu);
        key = walk->hash;
    }
    *(volatile __u32 *)&state->busy = true;
    barrier();
    has_context =
        prepare_cursor(state, cpu, 1 + settings.sibling_count, walk ? 1 + walk->header.depth : 0);
    count(state, cpu, key, has_context, settings.event, weight, walk);
#pragma nounroll
    for (__u32 i = 0; i < SAMPLE_MAX_SIBLINGS && i < settings.sibling_count; i++) {
        weight = sibling_growth(cpu, i);
        if (weight)
            count(state, cpu, key, has_context, settings.siblings[i], weight, walk);
    }
    barrier();
    *(volatile __u32 *)&state->busy = false;
}

/* A CPU that was added to the machine after the tables were made has none. */
static __always_inline void count_stray(__u64 weight)
{
    struct sample_cpu *strays = cpus_at(settings.cpus);
    struct sample_counters *counters;

    if (!strays)
        return;
    counters = &strays->events[settings.event % SAMPLE_MAX_EVENTS];
    __sync_fetch_and_add(&counters->fired, 1);
    __sync_fetch_and_add(&counters->lost, 1);
    __sync_fetch_and_add(&counters->lost_weight, weight);
}

static __always_inline int on_sample(struct bpf_perf_event_data *data, bool with_stack)
{
    __u64 start = settings.timed ? bpf_ktime_get_ns() : 0, weight = data->sample_period;
    __u32 cpu = bpf_get_smp_processor_id();
    struct sample_cpu *state = cpus_at(cpu);
    struct walk *walk = with_stack ? walks_at(cpu) : NULL;

    if (cpu >= settings.cpus || !state || (with_stack && !walk)) {
        count_stray(weight);
        return 0;
    }
    if (settings.may_throttle && is_throttled(data))
        state->events[settings.event % SAMPLE_MAX_EVENTS].throttles++;
    if (likely(!state->divisor) || !thin_out(state, &weight))
        take_sample(data, state, cpu, weight, walk);
    if (settings.timed)
        state->run_time += bpf_ktime_get_ns() - start;
    return 0;
}

/* Apart from its twin, because a precise event refuses a program that can ask for a stack. */
SEC("perf_event")
int profagg_address(struct bpf_perf_event_data *data)
{
    return on_sample(data, false);
}

SEC("perf_event")
int profagg_stack(struct bpf_perf_event_data *data)
{
    return on_sample(data, true);
}

/*
 * The loader runs this on a CPU by interrupt. When it returns 0, no sample was under way there, all
 * that earlier ones wrote is visible, and later ones will see what the loader wrote before.
 */
SEC("raw_tp")
int profagg_is_busy(void *unused __attribute__((unused)))
{
    struct sample_cpu *state = cpus_at(bpf_get_smp_processor_id());

    return state && state->busy;
}
