#include "collect/workload.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define GRACE_MS 5000
#define SIGNAL_STATUS 128

struct workload {
    char *path;
    pid_t pid; /* 0 once it has been reaped */
    int pidfd;
    int channel; /* carries the word to go one way, and a failed exec's errno the other */
    bool released, started;
    int status;
};

/* 0 if `path` can be executed, else why not. */
static int check_program(const char *path)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return errno;
    if (S_ISDIR(info.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

static char *search_path(const char *name)
{
    const char *variable = getenv("PATH");
    char *list = xstrdup(variable ? variable : "/usr/local/bin:/usr/bin:/bin"), *rest = list;
    char *path = NULL;

    for (char *directory; !path && (directory = strsep(&rest, ":"));) {
        path = xasprintf("%s/%s", *directory ? directory : ".", name);
        if (check_program(path)) {
            free(path);
            path = NULL;
        }
    }
    free(list);
    return path;
}

static int find_program(const char *name, char **path, struct error *error)
{
    int code = check_program(name);

    if (strchr(name, '/')) {
        if (code)
            return error__set(error, code, "cannot run %s: %s; check the command's path and mode",
                              name, strerror(code));
        *path = xstrdup(name);
    } else {
        *path = search_path(name);
    }
    if (*path)
        return 0;
    if (!code)
        return error__set(error, ENOENT, "command not found: %s; did you mean ./%s?", name, name);
    return error__set(error, ENOENT, "command not found: %s; give its path%s", name,
                      getenv("SUDO_UID") ? " (sudo has a PATH of its own)" : "");
}

static _Noreturn void wait_then_exec(int channel, const char *path, char **argv)
{
    char word;
    int code;

    if (TEMP_FAILURE_RETRY(read(channel, &word, 1)) == 1) {
        execvp(path, argv);
        code = errno;
        send(channel, &code, sizeof(code), MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

static int fork_child(struct workload *workload, char **argv, struct error *error)
{
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error__errno(error, "cannot start %s", argv[0]);
    pid = fork();
    if (pid == 0) {
        close(ends[0]);
        wait_then_exec(ends[1], workload->path, argv);
    }
    workload->channel = ends[0];
    file__close(&ends[1]);
    if (pid < 0)
        return error__errno(error, "cannot start %s", argv[0]);
    workload->pid = pid;
    /* An inherited SIG_IGN would make the kernel discard the child's status. */
    signal(SIGCHLD, SIG_DFL);
    workload->pidfd = syscall(SYS_pidfd_open, pid, 0);
    return workload->pidfd < 0 ? error__errno(error, "cannot watch %s", argv[0]) : 0;
}

int workload__new(char **argv, struct workload **result, struct error *error)
{
    struct workload *workload = xcalloc(1, sizeof(*workload));
    int status;

    workload->pidfd = workload->channel = -1;
    status = find_program(argv[0], &workload->path, error);
    if (!status)
        status = fork_child(workload, argv, error);
    if (status) {
        workload__free(workload);
        workload = NULL;
    }
    *result = workload;
    return status;
}

static void reap(struct workload *workload)
{
    int status = 0;

    TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
    workload->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    workload->pid = 0;
}

void workload__free(struct workload *workload)
{
    if (!workload)
        return;
    if (workload->pid && !workload->started) {
        kill(workload->pid, SIGKILL);
        reap(workload);
    }
    file__close(&workload->channel);
    file__close(&workload->pidfd);
    free(workload->path);
    free(workload);
}

pid_t workload__pid(const struct workload *workload)
{
    return workload->pid;
}

const char *workload__path(const struct workload *workload)
{
    return workload->path;
}

int workload__exit_fd(const struct workload *workload)
{
    return workload->pidfd;
}

void workload__release(struct workload *workload)
{
    if (!workload->released)
        workload->released = send(workload->channel, "", 1, MSG_NOSIGNAL) == 1;
}

int workload__start(struct workload *workload, struct error *error)
{
    int code;

    workload__release(workload);
    if (!workload->released)
        return error__set(error, ESRCH, "%s was killed before it started", workload->path);
    if (TEMP_FAILURE_RETRY(read(workload->channel, &code, sizeof(code))) == sizeof(code))
        return error__set(error, code, "cannot run %s: %s%s", workload->path, strerror(code),
                          code == ENOENT ? "; its interpreter is missing" : "");
    workload->started = true;
    return 0;
}

static bool ends_within(const struct workload *workload, int milliseconds)
{
    struct pollfd exit = {.fd = workload->pidfd, .events = POLLIN};

    return TEMP_FAILURE_RETRY(poll(&exit, 1, milliseconds)) > 0;
}

int workload__finish(struct workload *workload)
{
    bool ended_by_us;

    if (!workload->pid)
        return workload->status;
    ended_by_us = !ends_within(workload, 0);
    if (ended_by_us) {
        kill(workload->pid, SIGTERM);
        kill(workload->pid, SIGCONT);
        if (!ends_within(workload, GRACE_MS))
            kill(workload->pid, SIGKILL);
    }
    reap(workload);
    if (ended_by_us && (workload->status == SIGNAL_STATUS + SIGTERM ||
                        workload->status == SIGNAL_STATUS + SIGKILL))
        workload->status = 0;
    return workload->status;
}
