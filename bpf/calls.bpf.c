/*
 * Times calls from probes on the entries and exits of functions. The traced program's stack is
 * never written. A call is known by its stack pointer and return address, which are the same at its
 * entry and at its exit; one that the stack has moved past was left by an exception or longjmp,
 * unless it returns after all: then it was suspended with its coroutine.
 */
#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "bpf/calls.h"

#if defined(__x86_64__)
typedef struct pt_regs registers;
#define IP(regs) ((regs)->rip)
#define SP(regs) ((regs)->rsp)
#define PUSHED_BY_CALL 8
#else
typedef struct user_pt_regs registers;
#define IP(regs) ((regs)->pc)
#define SP(regs) ((regs)->sp)
#define PUSHED_BY_CALL 0
#endif

/* Every loop is unrolled: older verifiers refuse some ways of laying one out. */
#define UNWIND_STRIDE 32
#define CHECKED_CALLERS 3

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct calls_offsets offsets;
const volatile bool has_cookies; /* otherwise a small program for each site fills `handed_sites` */
const volatile bool only_wanted_threads;

__u32 enabled;
__u32 own_level; /* of the loader's PID namespace; the first probe to fire is the loader's own */
__u64 own_namespace;
__u32 own_execs;
__u32 launcher; /* the pid of the command, which runs the loader's code until its first exec */
__u64 paths_made;
__u64 lost_to_room, lost_to_depth;

static const struct calls_path empty_path;

#define HASH_MAP(name, key_type, value_type)                                                       \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_HASH);                                                           \
        __uint(max_entries, 1); /* the loader sizes it */                                          \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
    } name SEC(".maps")

HASH_MAP(sites, __u64, struct calls_site);
HASH_MAP(threads, struct calls_thread_key, struct calls_thread);
HASH_MAP(paths, struct calls_path_key, struct calls_path);
HASH_MAP(wanted_threads, __u32, __u32);
HASH_MAP(handed_sites, __u64, __u64);

struct dropped_key {
    struct calls_thread_key thread;
    __u64 position;
};

struct dropped_call {
    struct calls_step step;
    __u64 entry, return_address, start, callees;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, CALLS_MAX_DROPPED);
    __type(key, struct dropped_key);
    __type(value, struct dropped_call);
} dropped_calls SEC(".maps");

/* One firing of a probe. */
struct hit {
    struct calls_path_key key; /* `step` is scratch */
    __u64 site;
    __u64 now, ip;
    __u64 stack_pointer, position, return_address;
    __u32 arrival, function, exit;
};

/* The kernel's struct upid. */
struct numbered_pid {
    __u32 number, padding;
    __u64 namespace;
};

static __always_inline __u64 kernel_word(__u64 address)
{
    __u64 word = 0;

    bpf_probe_read_kernel(&word, sizeof(word), (void *)address);
    return word;
}

static __always_inline __u64 user_word(__u64 address, __u64 fallback)
{
    __u64 word = 0;

    return bpf_probe_read_user(&word, sizeof(word), (void *)address) ? fallback : word;
}

#if defined(__x86_64__)
static __always_inline __u64 condition_flags(registers *regs)
{
    __u64 flags = regs->eflags;

    return (flags & CALLS_CARRY) | (flags >> 1 & CALLS_PARITY) |
           (flags >> 4 & (CALLS_ZERO | CALLS_SIGN)) | (flags >> 7 & CALLS_OVERFLOW);
}

static __always_inline __u64 register_offset(__u64 number)
{
#define AT(name) __builtin_offsetof(registers, name)
    static const volatile __u8 places[16] = {AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp),
                                             AT(rsi), AT(rdi), AT(r8),  AT(r9),  AT(r10), AT(r11),
                                             AT(r12), AT(r13), AT(r14), AT(r15)};

    return places[number & 15];
}

static __always_inline __u64 return_address(registers *regs)
{
    return user_word(SP(regs), 0);
}
#else
static __always_inline __u64 condition_flags(registers *regs)
{
    return regs->pstate >> 28 & 15;
}

static __always_inline __u64 register_offset(__u64 number)
{
    return (number & 31) * sizeof(__u64);
}

static __always_inline __u64 return_address(registers *regs)
{
    return regs->regs[30] & ((1ULL << 48) - 1); /* without its authentication code */
}
#endif

static __always_inline __u64 register_value(registers *regs, __u64 number)
{
    if (number == CALLS_REGISTER_NONE)
        return 0;
    if (number == CALLS_REGISTER_IP)
        return IP(regs);
    return kernel_word((__u64)regs + register_offset(number));
}

/* What arriving at `address`, which may be anywhere in the process, would mean. */
static __always_inline __u32 arrival_at(const struct hit *hit, __u64 address)
{
    __u64 key = hit->site + (address - hit->ip);
    const struct calls_site *site = bpf_map_lookup_elem(&sites, &key);

    return site ? site->arrival : CALLS_ARRIVE_NONE;
}

static __always_inline bool begins_function(const struct hit *hit, __u64 address)
{
    return arrival_at(hit, address) == CALLS_ARRIVE_ENTRY ||
           (arrival_at(hit, address + CALLS_ENDBR64_SIZE) == CALLS_ARRIVE_ENTRY &&
            (__u32)user_word(address, 0) == CALLS_ENDBR64);
}

static __always_inline bool is_in_function(const struct hit *hit, const struct calls_site *site,
                                           __u64 address)
{
    return address - hit->ip - site->inside[0].start < site->inside[0].size ||
           address - hit->ip - site->inside[1].start < site->inside[1].size;
}

/* What the site's instruction is about to do this time. */
static __always_inline __u32 resolve_exit(registers *regs, const struct hit *hit,
                                          const struct calls_site *site)
{
    const struct calls_operand *operand = &site->operand;
    __u64 target;

    if (!(site->condition >> condition_flags(regs) & 1))
        return CALLS_EXIT_NONE;
    if (site->exit != CALLS_EXIT_INDIRECT)
        return site->exit;
    target = register_value(regs, operand->base) + operand->displacement +
             (register_value(regs, operand->index) << (operand->shift & 3));
    if (operand->in_memory)
        target = user_word(target, 0);
    if (begins_function(hit, target))
        return CALLS_EXIT_JUMP;
    return is_in_function(hit, site, target) ? CALLS_EXIT_NONE : CALLS_EXIT_LEAVE;
}

/* The task's id in the loader's PID namespace, or 0 if it has none there. */
static __always_inline __u32 visible_id(__u64 task)
{
    __u64 pid = kernel_word(task + offsets.thread_pid);
    __u32 level = kernel_word(pid + offsets.level);
    struct numbered_pid id = {};

    if (!own_namespace)
        own_level = level;
    if (level < own_level)
        return 0;
    bpf_probe_read_kernel(&id, sizeof(id),
                          (void *)(pid + offsets.numbers + own_level * sizeof(id)));
    if (!own_namespace)
        own_namespace = id.namespace;
    return id.namespace == own_namespace ? id.number : 0;
}

static __noinline struct calls_thread *add_thread(const struct hit *hit, __u64 task)
{
    struct calls_thread fresh = {.tid = visible_id(task)}, *thread;

    if (!launcher)
        own_execs = hit->key.thread.execs;
    if (fresh.tid == launcher && hit->key.thread.execs == own_execs)
        return NULL;
    if (!fresh.tid || (only_wanted_threads && !bpf_map_lookup_elem(&wanted_threads, &fresh.tid)))
        return NULL;
    fresh.pid = visible_id(kernel_word(task + offsets.group_leader));
    bpf_map_update_elem(&threads, &hit->key.thread, &fresh, BPF_NOEXIST);
    thread = bpf_map_lookup_elem(&threads, &hit->key.thread);
    if (!thread && hit->arrival == CALLS_ARRIVE_ENTRY)
        __sync_fetch_and_add(&lost_to_room, 1);
    return thread;
}

static __always_inline struct calls_path *innermost(struct hit *hit, struct calls_thread *thread)
{
    if (!thread->depth)
        return NULL;
    hit->key.step = thread->top;
    return bpf_map_lookup_elem(&paths, &hit->key);
}

/* Ends the innermost call, charges its time to its caller, and returns that. */
static __always_inline struct calls_path *pop(struct hit *hit, struct calls_thread *thread,
                                              struct calls_path *call)
{
    struct calls_path *caller;

    call->state = CALLS_IDLE;
    thread->top = call->caller;
    thread->depth--;
    caller = innermost(hit, thread);
    if (caller)
        caller->callees += hit->now - call->start;
    return caller;
}

static __noinline int count_return(struct calls_path *path, __u64 start, __u64 end, __u64 callees)
{
    __u64 duration = end - start;

    calls_figures__add(&path->figures, start, duration,
                       duration > callees ? duration - callees : 0);
    return 0;
}

static __noinline struct calls_path *finish(struct hit *hit, struct calls_thread *thread,
                                            struct calls_path *call, __u64 cut_short)
{
    count_return(call, call->start, hit->now, call->callees);
    call->figures.cut_short += cut_short;
    return pop(hit, thread, call);
}

/* Whether other calls have written over the return address of a call further up the stack. */
static __always_inline bool is_overwritten(const struct calls_path *call)
{
    return user_word(call->stack_pointer, call->return_address) != call->return_address;
}

/*
 * Whether a call further up the stack is still there. An abandoned call's return address may lie
 * undisturbed in a later frame, but the outermost abandoned call's cannot, so callers count too.
 */
static __always_inline bool is_intact(struct hit *hit, const struct calls_path *call)
{
    if (!PUSHED_BY_CALL) /* each function saves its return address where it likes */
        return true;
#pragma unroll
    for (int i = 0; i < CHECKED_CALLERS; i++) {
        if (is_overwritten(call))
            return false;
        if (!hit->key.step.parent)
            return true;
        hit->key.step = call->caller;
        call = bpf_map_lookup_elem(&paths, &hit->key);
        if (!call)
            return true;
    }
    return !is_overwritten(call);
}

/* `call` is what innermost() has just returned. */
static __always_inline bool is_under_way(struct hit *hit, const struct calls_path *call)
{
    if (call->position != hit->position)
        return call->position > hit->position && is_intact(hit, call);
    if (call->return_address != hit->return_address)
        return false;
    switch (hit->arrival) {
    case CALLS_ARRIVE_ENTRY: /* by a tail call, unless the same caller is calling again */
        return call->state == CALLS_JUMPED ||
               (call->state == CALLS_AWAY && call->first_function != hit->function);
    case CALLS_ARRIVE_AFTER:
        return call->state == CALLS_AWAY;
    default:
        return hit->arrival == CALLS_ARRIVE_NONE;
    }
}

/* Keeps what resume() needs. Of a run of tail calls, that is the last, whose return comes next. */
static __always_inline void remember_dropped(const struct hit *hit, struct calls_thread *thread,
                                             const struct calls_path *call)
{
    struct dropped_key key = {hit->key.thread, call->position};
    struct dropped_call dropped = {thread->top, call->entry, call->return_address, call->start,
                                   call->callees};

    bpf_map_update_elem(&dropped_calls, &key, &dropped, BPF_NOEXIST);
    thread->dropped++;
    if (hit->arrival != CALLS_ARRIVE_RESUME)
        thread->dropped_late++;
}

/* A new call begins where a dropped one may have been, so that one will never return. */
static __always_inline void forget_dropped(const struct hit *hit, const struct calls_thread *thread)
{
    struct dropped_key key = {hit->key.thread, hit->position};

    if (thread->dropped)
        bpf_map_delete_elem(&dropped_calls, &key);
}

/*
 * For a return that ends no call under way: counts the dropped call that it ends, if any. Only the
 * function's own return proves that, since a handler may go on to an AFTER site too.
 */
static __always_inline void resume(struct hit *hit, struct calls_thread *thread,
                                   const struct calls_site *site)
{
    struct dropped_key key = {hit->key.thread, hit->position};
    const struct dropped_call *dropped = bpf_map_lookup_elem(&dropped_calls, &key);
    struct calls_path *path;

    if (!dropped || dropped->return_address != hit->return_address ||
        !is_in_function(hit, site, dropped->entry))
        return;
    hit->key.step = dropped->step;
    path = bpf_map_lookup_elem(&paths, &hit->key);
    if (!path)
        return;
    count_return(path, dropped->start, hit->now, dropped->callees);
    path->figures.unwound--;
    thread->resumed++;
    bpf_map_delete_elem(&dropped_calls, &key);
}

/*
 * Drops the innermost call if it was abandoned, and tells whether it was. It is global so that the
 * verifier checks it once, not once for each level; hence it can take only numbers.
 */
__noinline int drop_abandoned(__u64 born, __u64 tid_and_execs, __u64 position, __u64 address,
                              __u64 arrival_and_function)
{
    struct hit hit = {
        .key.thread = {born, tid_and_execs >> 32, tid_and_execs},
        .now = bpf_ktime_get_ns(),
        .position = position,
        .return_address = address,
        .arrival = arrival_and_function >> 32,
        .function = arrival_and_function,
    };
    struct calls_thread *thread = bpf_map_lookup_elem(&threads, &hit.key.thread);
    struct calls_path *call = thread ? innermost(&hit, thread) : NULL;

    if (!call || is_under_way(&hit, call))
        return false;
    call->figures.unwound++;
    remember_dropped(&hit, thread, call);
    pop(&hit, thread, call);
    return true;
}

/* The same for up to UNWIND_STRIDE calls; tells whether there may be more. */
__noinline int drop_some_abandoned(__u64 born, __u64 tid_and_execs, __u64 position, __u64 address,
                                   __u64 arrival_and_function)
{
#pragma unroll
    for (int i = 0; i < UNWIND_STRIDE; i++)
        if (!drop_abandoned(born, tid_and_execs, position, address, arrival_and_function))
            return false;
    return true;
}

/* Drops every abandoned call, and returns the innermost that is left. */
static __always_inline struct calls_path *unwind(struct hit *hit, struct calls_thread *thread)
{
    const struct calls_thread_key *key = &hit->key.thread;
    struct calls_path *call = innermost(hit, thread);

    if (!call || is_under_way(hit, call))
        return call;
#pragma unroll
    for (int i = 0; i < CALLS_MAX_DEPTH / UNWIND_STRIDE; i++)
        if (!drop_some_abandoned(key->born, (__u64)key->tid << 32 | key->execs, hit->position,
                                 hit->return_address, (__u64)hit->arrival << 32 | hit->function))
            break;
    hit->now = bpf_ktime_get_ns();
    return innermost(hit, thread);
}

static __always_inline void count_lost(const struct calls_thread *thread)
{
    if (thread->depth >= CALLS_MAX_DEPTH)
        __sync_fetch_and_add(&lost_to_depth, 1);
    else
        __sync_fetch_and_add(&lost_to_room, 1);
}

/* Whether the hit is inside a call that found no room. If that call is over, settles it. */
static __always_inline bool is_inside_lost(struct hit *hit, struct calls_thread *thread)
{
    struct calls_path *caller;

    if (!thread->lost_position)
        return false;
    if (hit->position < thread->lost_position) {
        if (hit->arrival == CALLS_ARRIVE_ENTRY)
            count_lost(thread);
        return true;
    }
    thread->lost_position = 0;
    caller = innermost(hit, thread);
    if (caller)
        caller->callees += hit->now - thread->lost_start;
    return false;
}

/* The entry of the path that `hit->key` names, or NULL if there is no room for it. */
static __always_inline struct calls_path *find_path(struct hit *hit, struct calls_thread *thread)
{
    struct calls_path *path = bpf_map_lookup_elem(&paths, &hit->key);

    if (path)
        return path;
    bpf_map_update_elem(&paths, &hit->key, &empty_path, BPF_NOEXIST);
    path = bpf_map_lookup_elem(&paths, &hit->key);
    if (!path)
        return NULL;
    path->caller = thread->top;
    path->older = thread->newest;
    path->number = ++thread->paths;
    thread->newest = hit->key.step;
    bpf_get_current_comm(path->comm, sizeof(path->comm));
    __sync_fetch_and_add(&paths_made, 1);
    return path;
}

/* Begins a call inside `caller`, which may be NULL. Returns NULL if it found no room. */
static __always_inline struct calls_path *enter(struct hit *hit, struct calls_thread *thread,
                                                struct calls_path *caller)
{
    __u32 jumps = 0, first_function = hit->function;
    struct calls_path *call;

    if (caller && caller->position == hit->position) {
        caller->state = CALLS_RUNNING;
        first_function = caller->first_function;
        jumps = caller->jumps + 1;
        if (jumps > CALLS_MAX_JUMPS) {
            caller = finish(hit, thread, caller, true);
            jumps = CALLS_MAX_JUMPS;
        }
    }
    hit->key.step = (struct calls_step){caller ? caller->number : 0, hit->function};
    call = thread->depth < CALLS_MAX_DEPTH ? find_path(hit, thread) : NULL;
    if (!call) {
        count_lost(thread);
        thread->lost_position = hit->position;
        thread->lost_start = hit->now;
        return NULL;
    }
    thread->top = hit->key.step;
    thread->depth++;
    call->stack_pointer = hit->stack_pointer;
    call->position = hit->position;
    call->return_address = hit->return_address;
    call->entry = hit->ip;
    call->callees = 0;
    call->state = CALLS_RUNNING;
    call->jumps = jumps;
    call->first_function = first_function;
    call->start = hit->now = bpf_ktime_get_ns();
    return call;
}

/* Carries out the hit's exit for `call`, and for the calls that jumped to it. */
static __always_inline void leave(struct hit *hit, struct calls_thread *thread,
                                  struct calls_path *call)
{
    if (hit->exit == CALLS_EXIT_NONE)
        return;
    if (hit->exit == CALLS_EXIT_JUMP) {
        call->state = CALLS_JUMPED;
        return;
    }
    if (hit->exit == CALLS_EXIT_LEAVE &&
        arrival_at(hit, call->return_address) == CALLS_ARRIVE_AFTER) {
        call->state = CALLS_AWAY;
        return;
    }
#pragma unroll
    for (int i = 0; i <= CALLS_MAX_JUMPS; i++)
        if (call && call->position == hit->position)
            call = finish(hit, thread, call, hit->exit == CALLS_EXIT_LEAVE);
}

/* Takes a jump to a function's own entry, and the arrival that follows it, out of the hit. */
static __always_inline void skip_loops(struct hit *hit, struct calls_thread *thread)
{
    if (hit->arrival == CALLS_ARRIVE_ENTRY && thread->loops[0] == hit->position) {
        thread->loops[0] = thread->loops[1];
        thread->loops[1] = 0;
        hit->arrival = CALLS_ARRIVE_NONE;
    }
    if (hit->exit == CALLS_EXIT_LOOP) {
        thread->loops[1] = thread->loops[0];
        thread->loops[0] = hit->position;
        hit->exit = CALLS_EXIT_NONE;
    }
}

static __always_inline __u64 site_key(registers *regs)
{
    __u64 id = bpf_get_current_pid_tgid(), key = 0, *handed;

    if (has_cookies)
        return bpf_get_attach_cookie(regs);
    handed = bpf_map_lookup_elem(&handed_sites, &id);
    if (handed)
        key = *handed;
    else
        __sync_fetch_and_add(&lost_to_room, 1);
    bpf_map_delete_elem(&handed_sites, &id);
    return key;
}

/* Fills in where on its stack the thread is. */
static __always_inline void locate(registers *regs, struct hit *hit, __u64 task)
{
    __u64 above_signal_stack;

    hit->stack_pointer = SP(regs);
    hit->return_address = return_address(regs);
    if (hit->arrival == CALLS_ARRIVE_AFTER) { /* as if at the return that led here */
        hit->stack_pointer -= PUSHED_BY_CALL;
        hit->return_address = hit->ip;
        hit->exit = CALLS_EXIT_RETURN;
    }
    /* A signal handler runs inside what it interrupted, wherever its stack may lie. */
    above_signal_stack = hit->stack_pointer - kernel_word(task + offsets.sas_ss_sp);
    hit->position = above_signal_stack <= kernel_word(task + offsets.sas_ss_size)
                        ? above_signal_stack
                        : hit->stack_pointer + (1ULL << 62);
}

SEC("uprobe")
int on_probe(registers *regs)
{
    struct hit hit = {.now = bpf_ktime_get_ns(), .site = site_key(regs), .ip = IP(regs)};
    const struct calls_site *site = bpf_map_lookup_elem(&sites, &hit.site);
    __u64 task = bpf_get_current_task();
    struct calls_thread *thread;
    struct calls_path *call;

    if (!site || !enabled)
        return 0;
    hit.arrival = site->arrival;
    hit.function = site->function;
    hit.exit = resolve_exit(regs, &hit, site);
    hit.key.thread.born = kernel_word(task + offsets.start_time);
    hit.key.thread.tid = bpf_get_current_pid_tgid();
    hit.key.thread.execs = kernel_word(task + offsets.self_exec_id);
    thread = bpf_map_lookup_elem(&threads, &hit.key.thread);
    if (!thread && (hit.arrival == CALLS_ARRIVE_ENTRY || hit.exit == CALLS_EXIT_LOOP))
        thread = add_thread(&hit, task);
    if (!thread)
        return 0;
    thread->hits++;
    locate(regs, &hit, task);
    skip_loops(&hit, thread);
    if ((hit.arrival == CALLS_ARRIVE_NONE && hit.exit == CALLS_EXIT_NONE) ||
        is_inside_lost(&hit, thread))
        return 0;
    call = unwind(&hit, thread);
    if (hit.arrival == CALLS_ARRIVE_ENTRY) {
        forget_dropped(&hit, thread);
        call = enter(&hit, thread, call);
    }
    if (call && call->position == hit.position)
        leave(&hit, thread, call);
    else if (hit.exit == CALLS_EXIT_RETURN && thread->dropped)
        resume(&hit, thread, site);
    return 0;
}
