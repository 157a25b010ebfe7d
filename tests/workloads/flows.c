/* Ways into and out of functions. `flows NAME [COUNT]` runs one of them and prints a result. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "timed.h"

#define STACK_SIZE (256 << 10)

#ifdef __clang__
#define UNOPTIMIZED __attribute__((optnone, noinline))
#else
#define UNOPTIMIZED __attribute__((optimize("O0")))
#endif

static volatile int sink;
static jmp_buf landing;
static char **arguments;

TIMED void t_leaf(void)
{
    sink++;
}

static void call_leaf(int count)
{
    for (int i = 0; i < count; i++)
        t_leaf();
}

TIMED int t_recurse(int depth)
{
    int below = depth > 1 ? t_recurse(depth - 1) : 0;

    sink = below;
    return below + 1;
}

static void recursion(int depth)
{
    t_recurse(depth);
    t_leaf();
}

TIMED void untimed_wait(void)
{
    pass_ms(2);
    sink++;
}

TIMED void t_wait(void)
{
    pass_ms(2);
    sink++;
}

TIMED void t_to_timed(void)
{
    sink++;
    t_wait();
}

TIMED void t_to_untimed(void)
{
    sink++;
    untimed_wait();
}

TIMED void t_to_library(void)
{
    usleep(2000);
}

TIMED void t_to_pointer(void (*next)(void))
{
    __asm__("" : "+r"(next)); /* or clang makes a copy for each caller */
    next();
}

TIMED void untimed_wait_too(void)
{
    pass_ms(2);
}

TIMED void t_callback_to_untimed(void)
{
    sink++;
    untimed_wait_too();
}

TIMED void t_callback_to_library(void)
{
    usleep(1000);
}

static void tail_calls(int count)
{
    static void (*volatile callbacks[])(void) = {t_callback_to_untimed, t_callback_to_library};

    for (int i = 0; i < count; i++) {
        t_to_timed();
        t_to_untimed();
        t_to_library();
        t_to_pointer(t_wait);
        t_to_pointer(untimed_wait);
        callbacks[0]();
        callbacks[1]();
    }
}

TIMED int t_odd(int number);

TIMED int t_even(int number)
{
    return number ? t_odd(number - 1) : 1;
}

TIMED int t_odd(int number)
{
    return number ? t_even(number - 1) : 0;
}

static void ping_pong(int count)
{
    sink = t_even(count);
}

TIMED __attribute__((cold)) void complain(void)
{
    sink++;
}

/* A switch through a table, in a function with no frame, and with a cold part that returns. */
TIMED int t_switch(int choice)
{
    switch (choice % 7) {
    case 0:
        return sink + 3;
    case 1:
        return sink * 5;
    case 2:
        return sink ^ 9;
    case 3:
        return sink << 1;
    case 4:
        return sink - 7;
    case 5:
        complain();
        return -1;
    default:
        return 0;
    }
}

static void switches(int count)
{
    for (int i = 0; i < count; i++)
        sink = t_switch(i) & 0xff;
}

TIMED void t_jump_out(int really)
{
    if (really)
        longjmp(landing, 1);
}

TIMED void t_jump_through(int really)
{
    volatile char room[512] = {0};

    t_jump_out(really);
    sink += room[0];
}

/* Its frame spans those that were abandoned, and leaves them as they were. */
TIMED void untimed_with_room(void)
{
    char room[8192];

    t_leaf();
    __asm__ volatile("" : : "r"(room) : "memory");
}

TIMED void untimed_between(int really)
{
    volatile char room[1024] = {0};

    t_jump_through(really);
    sink += room[0];
}

static void long_jumps(int count)
{
    for (volatile int i = 0; i < count; i++) {
        if (!setjmp(landing))
            untimed_between(i % 2);
        untimed_with_room();
    }
}

TIMED void t_descend(int depth)
{
    if (depth > 1)
        t_descend(depth - 1);
    else if (depth == 1)
        longjmp(landing, 1);
    sink++;
}

static void deep_jump(int depth)
{
    if (!setjmp(landing))
        t_descend(depth);
    untimed_with_room();
}

TIMED void t_tail_jump(int really)
{
    t_jump_out(really);
}

/* Unoptimized, it goes on after a jump from the address that the call would have returned to. */
UNOPTIMIZED static void rejoin(int count)
{
    for (volatile int i = 0; i < count; i++)
        if (!setjmp(landing))
            t_tail_jump(i % 2);
}

static void *bare_landing[5];

TIMED void t_bare_jump(void)
{
    __builtin_longjmp(bare_landing, 1);
}

TIMED void t_bare_through(void)
{
    volatile char room[512] = {0};

    t_bare_jump();
    sink += room[0];
}

/* No call of setjmp shows where this jump lands. */
static void bare_jump(int count)
{
    if (!__builtin_setjmp(bare_landing))
        t_bare_through();
    untimed_with_room();
    sink = count;
}

static ucontext_t scheduler, fibers[3];

TIMED void t_yield(int fiber)
{
    swapcontext(&fibers[fiber], &scheduler);
    sink++;
}

TIMED void t_task(int fiber)
{
    t_yield(fiber);
    t_leaf();
    t_yield(fiber);
    sink++;
}

static void run_fiber(int fiber)
{
    for (;;)
        t_task(fiber);
}

/* Each fiber finishes `count` tasks, of two turns each, and is left inside one more. */
static void coroutines(int count)
{
    static char stacks[3][STACK_SIZE];

    for (int i = 0; i < 3; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i * 2 % 3], .ss_size = STACK_SIZE};
        makecontext(&fibers[i], (void (*)(void))run_fiber, 1, i);
    }
    for (int turn = 0; turn <= 2 * count; turn++) {
        for (int i = 0; i < 3; i++) {
            pass_ms(1);
            swapcontext(&scheduler, &fibers[i]);
        }
    }
}

static void on_signal(int number)
{
    t_leaf();
    sink += number;
}

TIMED void t_interrupted(void)
{
    raise(SIGUSR1);
    sink++;
}

static void *be_interrupted(void *signal_stack)
{
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = STACK_SIZE}, NULL);
    for (int i = 0; i < 5; i++)
        t_interrupted();
    return NULL;
}

/* One thread has its signal stack above its own, and one below. */
static void signals(int unused)
{
    char *memory =
        mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, unused);

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < 2; i++) {
        pthread_attr_t attributes;
        pthread_t thread;

        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, memory + i * STACK_SIZE, STACK_SIZE);
        pthread_create(&thread, &attributes, be_interrupted, memory + !i * STACK_SIZE);
        pthread_join(thread, NULL);
    }
}

TIMED void t_end_thread(void)
{
    pthread_exit(NULL);
}

static void *work_then_end(void *count)
{
    call_leaf(*(int *)count);
    t_end_thread();
    return NULL;
}

static void threads(int count)
{
    pthread_t all[8];

    for (int i = 0; i < 8; i++)
        pthread_create(&all[i], NULL, work_then_end, &count);
    for (int i = 0; i < 8; i++)
        pthread_join(all[i], NULL);
    sink = 0;
}

/* Short threads, one after another. */
static void churn(int count)
{
    for (int i = 0, one = 1; i < count; i++) {
        pthread_t thread;

        pthread_create(&thread, NULL, work_then_end, &one);
        pthread_join(thread, NULL);
        pass_ms(2);
    }
}

TIMED void t_exec(void)
{
    execv("/proc/self/exe", (char *[]){arguments[0], "leaf", arguments[2], NULL});
    abort();
}

static void exec_again(int count)
{
    call_leaf(count);
    t_exec();
}

static void wait_for_file(const char *name)
{
    while (access(name, F_OK) != 0)
        pass_ms(5);
}

/* The child makes its calls when the file "go" appears. */
static void children(int count)
{
    if (fork() == 0) {
        wait_for_file("go");
        call_leaf(count);
        _exit(0);
    }
    t_leaf();
    close(creat("ready", 0644));
    wait(NULL);
}

TIMED void t_wait_for(const char *name, const char *announcement)
{
    close(creat(announcement, 0644));
    wait_for_file(name);
    sink++;
}

static void *leaf_on_go(void *count)
{
    wait_for_file("go");
    call_leaf(*(int *)count);
    return NULL;
}

/* For attaching: one call is under way before the file "go" appears, and one until "end" does. */
static void serve(int count)
{
    pthread_t thread;

    pthread_create(&thread, NULL, leaf_on_go, &count);
    t_wait_for("go", "ready");
    call_leaf(count);
    pthread_join(thread, NULL);
    t_wait_for("end", "served");
    sink = 0;
}

static void plugin(int count)
{
    void *library = dlopen(arguments[3], RTLD_NOW);
    void (*leaf)(void) = library ? (void (*)(void))dlsym(library, "t_leaf") : abort;

    for (int i = 0; i < count; i++)
        leaf();
}

static int folded_away(int number)
{
    return number * sink + 1;
}

static void inlined(int count)
{
    sink = folded_away(count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int count);
    } flows[] = {
        {"leaf", call_leaf},      {"recursion", recursion},   {"tail-calls", tail_calls},
        {"ping-pong", ping_pong}, {"switches", switches},     {"long-jumps", long_jumps},
        {"signals", signals},     {"threads", threads},       {"churn", churn},
        {"exec", exec_again},     {"children", children},     {"serve", serve},
        {"plugin", plugin},       {"inlined", inlined},       {"deep-jump", deep_jump},
        {"bare-jump", bare_jump}, {"coroutines", coroutines}, {"rejoin", rejoin},
    };

    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof(flows) / sizeof(*flows); i++) {
        if (strcmp(argv[1], flows[i].name) == 0) {
            flows[i].run(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
            printf("%s: %d\n", argv[1], sink);
            return 0;
        }
    }
    return 2;
}
