#include "collect/startup.h"

#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/alloc.h"
#include "util/file.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define EXEC_STOP (SIGTRAP | PTRACE_EVENT_EXEC << 8)
#define MAX_STOPS 100000

/* The status of the next stop, or -1 if the command ended, which is left for its owner to reap. */
static int wait_for_stop(pid_t pid, const sigset_t *child_signal)
{
    for (;;) {
        siginfo_t info = {0};

        if (waitid(P_PID, pid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) != 0)
            return -1;
        if (info.si_pid)
            return info.si_code == CLD_TRAPPED ? info.si_status : -1;
        /* A loader that ended unnoticed may leave a program that makes no system call. */
        if (sigtimedwait(child_signal, NULL, &(struct timespec){.tv_sec = 1}) < 0 &&
            errno == EAGAIN)
            ptrace(PTRACE_INTERRUPT, pid, 0, 0);
    }
}

static bool has_loader(pid_t pid)
{
    char path[32], *bytes;
    size_t size = 0;
    bool found = false;

    snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
    file__read(path, 4096, &bytes, &size);
    for (size_t i = 0; bytes && i < size / sizeof(Elf64_auxv_t); i++) {
        const Elf64_auxv_t *entry = (const Elf64_auxv_t *)bytes + i;

        found = found || (entry->a_type == AT_BASE && entry->a_un.a_val);
    }
    free(bytes);
    return found;
}

/* A loader maps every library before it makes the first one's relocated data read-only. */
static bool has_mapped_all(pid_t pid)
{
    struct __ptrace_syscall_info call = {0};

    return ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) <= 0 ||
           (call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mprotect &&
            call.entry.args[2] == PROT_READ);
}

bool startup__follow(struct workload *workload, void (*catch_up)(void *context), void *context)
{
    pid_t pid = workload__pid(workload);
    sigset_t child_signal, saved;
    int stop;

    if (ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) != 0)
        return false;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &saved);
    workload__release(workload);
    for (int stops = 0;; stops++) {
        stop = wait_for_stop(pid, &child_signal);
        if (stop != EXEC_STOP && stop != SYSCALL_STOP)
            break;
        catch_up(context);
        if (stops == MAX_STOPS || (stop == EXEC_STOP ? !has_loader(pid) : has_mapped_all(pid)))
            break;
        ptrace(PTRACE_SYSCALL, pid, 0, 0);
    }
    /* Any other stop below this is a signal on its way to the command. */
    if (stop >= 0)
        ptrace(PTRACE_DETACH, pid, 0, stop < NSIG ? (long)stop : 0L);
    sigprocmask(SIG_SETMASK, &saved, NULL);
    return true;
}
