/*
 * A stack walk's state, and its steps by frame pointer.
 *
 * Loops over frames are split into global functions that each do a few. The verifier checks such a
 * function once, however often it is called, so the depth costs nothing at load time.
 */
#pragma once

#include "bpf/sample_task.h"
#include "bpf/unwind_format.h"

#define CHUNK 32
#define WINDOW_WORDS 128
#define SMALLEST_PAGE 4096
#define RULE_CACHE_BITS 10

#if defined(__x86_64__)
#define REG_IP(regs) ((regs)->rip)
#define REG_SP(regs) ((regs)->rsp)
#define REG_FP(regs) ((regs)->rbp)
#define REG_LR(regs) 0
#define IS_32_BIT(regs) (((regs)->cs & 0xffff) == 0x23)
#define CODE_ADDRESS(address) (address)
#define FP_BELOW_SP 0
#elif defined(__aarch64__)
#define REG_IP(r) ((r)->pc)
#define REG_SP(r) ((r)->sp)
#define REG_FP(r) ((r)->regs[29])
#define REG_LR(r) ((r)->regs[30])
#define IS_32_BIT(r) ((r)->pstate & 0x10)
#define CODE_ADDRESS(address) ((address) & ((1ULL << 48) - 1)) /* less its authentication code */
#define FP_BELOW_SP 8 /* Go keeps its frame pointer just under the stack */
#else
#error "profagg supports x86-64 and arm64"
#endif

struct cached_rule {
    __u64 address;
    __u32 version, rule;
};

/* One for each CPU. */
struct walk {
    union stack_header header;
    __u64 hash;
    __u64 pc, sp, fp, lr;
    __u32 exact;    /* pc is where the code was stopped, not a return address; lr is valid */
    __u32 sp_known; /* false on arm64 after a step by frame pointer */
    struct unwind_process process;
    __u32 asked_for; /* the last pid whose unwind tables were asked for */
    __u32 window_words;
    __u64 window_start;
    __u64 window[WINDOW_WORDS]; /* a copy of part of the user's stack */
    __u64 frames[SAMPLE_MAX_DEPTH];
    bpf_user_pt_regs_t user_regs;
    struct cached_rule rules[1 << RULE_CACHE_BITS];
};

ARRAY(walks, struct walk, 0)

static __always_inline bool in_kernel(__u64 address)
{
    return (__s64)address < 0;
}

/* Reads a word of the stack, copying what follows it in its page too: one copy serves many frames.
 */
static __always_inline bool read_stack(struct walk *walk, __u64 address, __u64 *value)
{
    __u64 index = (address - walk->window_start) / 8;

    if (address % 8)
        return false;
    if (index >= walk->window_words) {
        __u64 size = SMALLEST_PAGE - address % SMALLEST_PAGE;

        barrier_var(size);
        if (size > sizeof(walk->window))
            size = sizeof(walk->window);
        walk->window_words = 0;
        if ((int)bpf_probe_read_user(walk->window, size, (void *)address))
            return false;
        walk->window_start = address;
        walk->window_words = size / 8;
        index = 0;
    }
    barrier_var(index);
    *value = walk->window[index % WINDOW_WORDS];
    return true;
}

static __always_inline bool push_frame(struct walk *walk, __u64 frame)
{
    __u64 depth = walk->header.depth;

    barrier_var(depth);
    if (depth >= SAMPLE_MAX_DEPTH)
        return false;
    walk->frames[depth] = frame;
    walk->header.depth = depth + 1;
    return true;
}

/* Makes the function that `address` returns to the current frame. */
static __always_inline bool return_to(struct walk *walk, __u64 address)
{
    address = CODE_ADDRESS(address);
    if (!address)
        walk->header.end = STACK_ZERO;
    if (!address || address >= FRAME_EXACT)
        return false;
    walk->pc = address;
    walk->exact = false;
    return push_frame(walk, address);
}

static __always_inline bool step_by_frame_pointer(struct walk *walk)
{
    __u64 fp = walk->fp, caller_fp, address;

    /* Where a sample stops code that has no frame pointers, the register can hold anything. */
    if (!fp && (settings.dwarf || !walk->exact))
        walk->header.end = STACK_ZERO;
    /* Frames only ever lie higher up the stack, which also rules out a loop. */
    if (!fp || fp + FP_BELOW_SP < walk->sp || !read_stack(walk, fp, &caller_fp) ||
        !read_stack(walk, fp + 8, &address))
        return false;
    walk->sp = fp + 16;
    walk->fp = caller_fp;
#if defined(__aarch64__)
    walk->sp_known = false;
#endif
    return return_to(walk, address);
}

/*
 * Takes the steps that need nothing but the window, with the walk's state in registers. Anything
 * unusual, the stack's end included, is left to step_by_frame_pointer().
 */
__noinline int follow_in_window(__u32 cpu)
{
    struct walk *walk = walks_at(cpu);
    __u64 fp, sp, depth, start, size;

    if (!walk || settings.dwarf || !walk->window_words)
        return 0;
    fp = walk->fp;
    sp = walk->sp;
    depth = walk->header.depth;
    start = walk->window_start;
    size = (__u64)walk->window_words * 8 - 8;
    for (int i = 0; i < CHUNK; i++) {
        __u64 offset = fp - start, address, *frame;

        if (offset >= size || offset % 8 || fp + FP_BELOW_SP < sp)
            break;
        barrier_var(offset);
        frame = (void *)walk->window + (offset & (sizeof(walk->window) - 8));
        address = CODE_ADDRESS(frame[1]);
        barrier_var(depth);
        if (!address || address >> 62 || depth >= SAMPLE_MAX_DEPTH)
            break;
        walk->frames[depth++] = address;
        sp = fp + 16;
        fp = frame[0];
    }
    walk->fp = fp;
    walk->sp = sp;
    walk->header.depth = depth;
    return 0;
}

/* Returns whether there is more to walk. */
__noinline int walk_frame_pointers(__u32 cpu)
{
    struct walk *walk = walks_at(cpu);

    if (!walk || settings.dwarf)
        return false;
    for (int i = 0; i < CHUNK; i++) {
        if (!step_by_frame_pointer(walk))
            return false;
        follow_in_window(cpu);
    }
    return true;
}
