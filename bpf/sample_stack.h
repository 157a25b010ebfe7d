/* Taking a sample's stack, and keeping it among a table's words. */
#pragma once

#include "bpf/sample_unwind.h"

#define KERNEL_DEPTH 127 /* the default of kernel.perf_event_max_stack */

/* Runs `step(arguments..., first frame)` over a walk's frames until it returns false. */
#define FOR_CHUNKS(walk, step, ...)                                                                \
    ({                                                                                             \
        bool whole = true;                                                                         \
        __u32 frames = (walk)->header.depth;                                                       \
        for (__u32 first = 0; whole && first < SAMPLE_MAX_DEPTH && first < frames; first += CHUNK) \
            whole = step(__VA_ARGS__, first);                                                      \
        whole;                                                                                     \
    })

static __always_inline const __u64 *chunk_at(const struct walk *walk, __u64 first)
{
    return &walk->frames[first & (SAMPLE_MAX_DEPTH - CHUNK)];
}

__noinline int hash_chunk(__u32 cpu, __u64 first)
{
    struct walk *walk = walks_at(cpu);
    const __u64 *frames;
    __u64 hash, left;

    if (!walk)
        return false;
    hash = walk->hash;
    left = walk->header.depth - first;
    frames = chunk_at(walk, first);
    for (__u64 i = 0; i < CHUNK && i < left; i++)
        hash = ((hash << 5 | hash >> 59) ^ frames[i]) * GOLDEN;
    walk->hash = hash;
    return true;
}

/* Compares the walk's frames with those kept at `stack`, or with `store` copies them there. */
__noinline int match_chunk(__u32 cpu, __u32 stack, __u32 store, __u64 first)
{
    struct walk *walk = walks_at(cpu);
    const __u64 *frames;
    __u64 left;

    if (!walk)
        return false;
    left = walk->header.depth - first;
    frames = chunk_at(walk, first);
    stack += 1 + first;
    for (__u64 i = 0; i < CHUNK && i < left; i++) {
        __u64 *word = words_at(stack + i);

        if (!word)
            return false;
        if (store)
            *word = frames[i];
        else if (*word != frames[i])
            return false;
    }
    return true;
}

/* Whether the stack kept at `stack` is the one just walked; with `store`, makes it so. */
__noinline int match_stack(__u32 cpu, __u32 stack, __u32 store)
{
    struct walk *walk = walks_at(cpu);
    __u64 *header = words_at(stack);

    if (!walk || !header)
        return false;
    if (store)
        *header = walk->header.word;
    return *header == walk->header.word && FOR_CHUNKS(walk, match_chunk, cpu, stack, store);
}

__noinline int hash_stack(__u32 cpu)
{
    struct walk *walk = walks_at(cpu);

    if (!walk)
        return false;
    walk->hash = walk->header.word;
    return FOR_CHUNKS(walk, hash_chunk, cpu);
}

/* Walks from the registers in the CPU's walk. */
__noinline int walk_user(__u32 cpu)
{
    for (int i = 0; i < SAMPLE_MAX_DEPTH / CHUNK; i++)
        if (!(settings.dwarf ? walk_tables(cpu) : walk_frame_pointers(cpu)))
            break;
    return 0;
}

/* Finds the process's mappings, and asks the loader for them now and then if it has none. */
static __always_inline bool find_process(struct walk *walk)
{
    __u32 pid = visible_pid(bpf_get_current_pid_tgid() >> 32);
    struct unwind_process *process = bpf_map_lookup_elem(&unwind_processes, &pid);

    if (!process) {
        if (pid && walk->asked_for != pid && wake_loader(pid, 0))
            walk->asked_for = pid;
        return false;
    }
    walk->process = *process;
    walk->header.version = process->version;
    return true;
}

/* A macro, because the verifier wants constant offsets into a program's context. */
#define START_WALK(walk, regs)                                                                     \
    ({                                                                                             \
        (walk)->pc = REG_IP(regs);                                                                 \
        (walk)->sp = REG_SP(regs);                                                                 \
        (walk)->fp = REG_FP(regs);                                                                 \
        (walk)->lr = REG_LR(regs);                                                                 \
        __u64 mode = IS_32_BIT(regs);                                                              \
        barrier();                                                                                 \
        push_frame(walk, (walk)->pc) && !mode;                                                     \
    })

/* Takes the kernel's frames, and returns whether the user's are still to be walked. */
static __always_inline bool walk_kernel(struct bpf_perf_event_data *data, struct walk *walk)
{
    int size = bpf_get_stack(data, walk->frames, KERNEL_DEPTH * 8, 0);
    struct reader reader = make_reader(settings.modern);
    void *task = current_task(reader), *mm = FIELD(reader, void *, task, task_mm);
    __u64 depth;

    if (size <= 0) {
        push_frame(walk, REG_IP(&data->regs));
        return false;
    }
    depth = (__u32)size / 8;
    walk->header.depth = depth;
    barrier_var(depth);
    if (depth >= KERNEL_DEPTH)
        return false;
    /* Until an exec has set start_code, the saved registers belong to the old program. */
    if (!mm || !FIELD(reader, __u64, mm, mm_start_code)) {
        walk->header.end = STACK_OUTERMOST;
        return false;
    }
    if (!settings.modern) {
        size = bpf_get_stack(data, &walk->frames[depth], KERNEL_DEPTH * 8, BPF_F_USER_STACK);
        walk->header.depth += size > 0 ? (__u32)size / 8 : 0;
        return false;
    }
    bpf_probe_read_kernel(&walk->user_regs, sizeof(walk->user_regs),
                          (void *)bpf_task_pt_regs(task));
    if (!REG_IP(&walk->user_regs)) { /* a worker that the kernel runs for the process */
        walk->header.end = STACK_OUTERMOST;
        return false;
    }
    return START_WALK(walk, &walk->user_regs);
}

/* Fills the CPU's walk with the sample's stack and its hash. */
static __always_inline void take_stack(struct bpf_perf_event_data *data, struct walk *walk,
                                       __u32 cpu)
{
    bool in_user = !in_kernel(REG_IP(&data->regs));

    walk->header.word = 0;
    walk->window_words = 0;
    walk->exact = walk->sp_known = true;
    if ((in_user ? START_WALK(walk, &data->regs) : walk_kernel(data, walk)) &&
        (!settings.dwarf || find_process(walk)))
        walk_user(cpu);
    hash_stack(cpu);
}
