/* A stack walk's steps by unwind table. */
#pragma once

#include "bpf/sample_walk.h"

#if defined(__x86_64__)
/* Where rt_sigframe keeps the interrupted registers, from the trampoline's stack pointer. */
#define SIGNAL_FP 120
#define SIGNAL_SP 160
#define SIGNAL_PC 168
#define SIGRETURN_CODE 0x0f0000000fc0c748ULL /* mov $15, %rax; syscall */
#else
#define SIGNAL_FP 544
#define SIGNAL_LR 552
#define SIGNAL_SP 560
#define SIGNAL_PC 568
#define SIGRETURN_CODE 0xd4000001d2801168ULL /* mov x8, #139; svc #0 */
#endif

ARRAY(unwind_words, __u64, BPF_F_MMAPABLE)

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct unwind_process));
} unwind_processes SEC(".maps");

static __always_inline __u64 unwind_word(__u32 index)
{
    __u64 *word = unwind_words_at(index);

    return word ? *word : 0;
}

/*
 * One step of a binary search over entries whose first word, under `mask`, is sorted. As a global
 * function it hides its outcome from the verifier, which would otherwise follow every path.
 */
__noinline int choose_half(__u32 lower, __u32 upper, __u64 mask, __u64 wanted)
{
    return (unwind_word(upper) & mask) <= wanted ? upper : lower;
}

/* The last of `count` entries of `size` words that is not above `wanted`, or else the first. */
static __always_inline __u32 search(__u32 first, __u32 count, __u32 size, __u64 mask, __u64 wanted,
                                    int steps)
{
    for (int i = 0; i < steps && count > 1; i++) {
        first = choose_half(first, first + count / 2 * size, mask, wanted);
        count -= count / 2;
    }
    return first;
}

__noinline int find_row(__u32 first, __u32 count, __u64 address)
{
    return search(first, count, 1, 0xffffffff, address, UNWIND_ROW_STEPS);
}

__noinline int find_mapping(__u32 first, __u32 count, __u64 address)
{
    return search(first, count, UNWIND_MAPPING_WORDS, ~0ULL, address, UNWIND_MAPPING_STEPS);
}

/* The index of the rule for `address` in a process with these mappings. */
__noinline int find_rule(__u32 first, __u32 count, __u64 address)
{
    __u32 mapping = find_mapping(first, count, address);
    union unwind_rows rows = {.word = unwind_word(mapping + 3)};
    __u64 base = unwind_word(mapping + 2);
    union unwind_row row;

    if (!count || address < unwind_word(mapping) || address >= unwind_word(mapping + 1))
        return UNWIND_RULE_NONE;
    if (!rows.count)
        return UNWIND_RULE_GIVE_UP;
    if (address < base)
        return UNWIND_RULE_NONE;
    row.word = unwind_word(find_row(rows.first, rows.count, address - base));
    return row.rule;
}

static __always_inline union unwind_rule current_rule(struct walk *walk)
{
    __u64 address = walk->pc - !walk->exact;
    struct cached_rule *cached = &walk->rules[address * GOLDEN >> (64 - RULE_CACHE_BITS)];

    if (cached->address != address || cached->version != walk->process.version) {
        cached->rule = find_rule(walk->process.first, walk->process.count, address);
        cached->address = address;
        cached->version = walk->process.version;
    }
    return (union unwind_rule){.words = {unwind_word(cached->rule), unwind_word(cached->rule + 1)}};
}

static __always_inline bool at_sigreturn(struct walk *walk)
{
    __u64 code;

    bpf_probe_read_user(&code, sizeof(code), (void *)walk->pc);
    return code == SIGRETURN_CODE;
}

static __always_inline bool step_over_signal(struct walk *walk)
{
    __u64 frame = walk->sp, last = walk->header.depth - 1;

    barrier_var(last);
    walk->frames[last % SAMPLE_MAX_DEPTH] |= FRAME_EXACT;
    if (!walk->sp_known || !read_stack(walk, frame + SIGNAL_FP, &walk->fp) ||
#if defined(__aarch64__)
        !read_stack(walk, frame + SIGNAL_LR, &walk->lr) ||
#endif
        !read_stack(walk, frame + SIGNAL_SP, &walk->sp) ||
        !read_stack(walk, frame + SIGNAL_PC, &walk->pc) || walk->pc >= FRAME_EXACT)
        return false;
    walk->exact = true;
    return push_frame(walk, walk->pc | FRAME_EXACT);
}

/* The canonical frame address, which is the caller's stack pointer; 0 if it cannot be found. */
static __always_inline __u64 find_cfa(struct walk *walk, union unwind_rule rule)
{
    __u64 cfa = (rule.flags & UNWIND_BASE_FP ? walk->fp : walk->sp) + rule.cfa_offset;

#if defined(__aarch64__)
    /* A function that saves the frame pointer also points it at the saved one. */
    if (!(rule.flags & UNWIND_BASE_FP) && !walk->sp_known)
        return rule.flags & UNWIND_FP_SAVED ? walk->fp - rule.fp_offset : 0;
#endif
    if (rule.kind == UNWIND_PLT)
        return walk->pc % 16 >= (__u64)rule.extra ? cfa + 8 : cfa;
    if (rule.kind == UNWIND_INDIRECT)
        return read_stack(walk, cfa, &cfa) ? cfa + rule.extra : 0;
    return cfa;
}

static __always_inline bool step_by_rule(struct walk *walk, union unwind_rule rule)
{
    __u64 cfa = find_cfa(walk, rule), address = walk->lr;

    if (!cfa || cfa < walk->sp)
        return false;
    if (rule.flags & (UNWIND_FP_SAVED | UNWIND_FP_AT_FP)) {
        __u64 saved = (rule.flags & UNWIND_FP_SAVED ? cfa : walk->fp) + rule.fp_offset;

        if (!read_stack(walk, saved, &walk->fp))
            return false;
    } else if (rule.flags & UNWIND_FP_LOST) {
        walk->fp = 1; /* no frame pointer, and not the null one that ends a stack */
    }
    if (rule.flags & UNWIND_RA_IN_LR ? !walk->exact
                                     : !read_stack(walk, cfa + rule.ra_offset, &address))
        return false;
    walk->sp = cfa;
    walk->sp_known = true;
    return return_to(walk, address);
}

/*
 * On arm64, code that has no rule may have been stopped without a frame, as in the vDSO. Its caller
 * is then in the link register alone. After a call of its own, that points back into such code.
 */
static __always_inline bool step_without_rule(struct walk *walk)
{
#if defined(__aarch64__)
    if (walk->exact) {
        __u64 link = CODE_ADDRESS(walk->lr), saved = 0;
        __u32 index = find_rule(walk->process.first, walk->process.count, link - 1);
        union unwind_rule caller = {.words = {unwind_word(index)}};

        read_stack(walk, walk->fp + 8, &saved);
        if (caller.kind != UNWIND_NO_RULE && !(caller.flags & UNWIND_IF_STOPPED) &&
            CODE_ADDRESS(saved) != link) {
            walk->sp_known = false;
            return return_to(walk, link);
        }
    }
#endif
    return step_by_frame_pointer(walk);
}

/* Takes one step, and returns whether there is more to walk. */
__noinline int step_by_table(__u32 cpu)
{
    struct walk *walk = walks_at(cpu);
    union unwind_rule rule;

    if (!walk || !settings.dwarf)
        return false;
    rule = current_rule(walk);
    if ((rule.flags & UNWIND_IF_STOPPED) && !walk->exact)
        rule.kind = UNWIND_NO_RULE;
    if (rule.kind == UNWIND_OUTERMOST)
        walk->header.end = STACK_OUTERMOST;
    if (rule.kind == UNWIND_OUTERMOST || rule.kind == UNWIND_GIVE_UP)
        return false;
    if (rule.kind == UNWIND_SIGNAL || (rule.kind == UNWIND_NO_RULE && at_sigreturn(walk)))
        return step_over_signal(walk);
    return rule.kind == UNWIND_NO_RULE ? step_without_rule(walk) : step_by_rule(walk, rule);
}

__noinline int walk_tables(__u32 cpu)
{
    for (int i = 0; i < CHUNK; i++)
        if (!step_by_table(cpu))
            return false;
    return true;
}
