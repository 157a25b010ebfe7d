/* Functions of shapes that compilers seldom make on request. Each is called ten times. */
#include <stdio.h>

#include "timed.h"

#define FUNCTION(name, code)                                                                       \
    __asm__(".pushsection .text\n .balign 16\n .globl " #name "\n .type " #name                    \
            ", %function\n" #name ":\n" code "\n .size " #name ", . - " #name "\n .popsection")

TIMED long t_target(long value)
{
    return value + 100;
}

long t_only_return(long value);
long t_only_jump(long value);
long t_loop_at_entry(long rounds);
long t_jump_if_odd(long value);
long t_refused_first(long *counter);
long t_with_data(void);
long t_runs_on(long value);

#if defined(__x86_64__)
FUNCTION(t_only_return, "ret");
FUNCTION(t_only_jump, "jmp t_target");
FUNCTION(t_loop_at_entry, "dec %rdi\n jg t_loop_at_entry\n mov %rdi, %rax\n ret");
FUNCTION(t_jump_if_odd, "test $1, %dil\n jnz t_target\n mov %rdi, %rax\n ret");
FUNCTION(t_refused_first, "lock incq (%rdi)\n mov (%rdi), %rax\n ret");
FUNCTION(t_with_data, "mov 1f(%rip), %eax\n ret\n 1: .long 0xc3c3c3c3");
FUNCTION(t_runs_on, "inc %rdi");
FUNCTION(run_into, "mov %rdi, %rax\n ret");
#else
FUNCTION(t_only_return, "ret");
FUNCTION(t_only_jump, "b t_target");
FUNCTION(t_loop_at_entry, "subs x0, x0, #1\n b.gt t_loop_at_entry\n ret");
FUNCTION(t_jump_if_odd, "tst x0, #1\n b.ne t_target\n ret");
FUNCTION(t_refused_first,
         "dmb ish\n ldr x1, [x0]\n add x1, x1, #1\n str x1, [x0]\n mov x0, x1\n ret");
FUNCTION(t_with_data, "ldr w0, 1f\n ret\n 1: .long 0xd65f03c0");
FUNCTION(t_runs_on, "add x0, x0, #1");
FUNCTION(run_into, "ret");
#endif

int main(void)
{
    long sum = 0, counter = 0;

    for (long i = 0; i < 10; i++) {
        t_only_return(i);
        sum += t_only_jump(i) + t_loop_at_entry(7) + t_jump_if_odd(i) + t_refused_first(&counter);
        sum += t_with_data() + t_runs_on(i);
    }
    printf("%ld\n", sum);
    return 0;
}
