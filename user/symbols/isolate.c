#include "symbols/isolate.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"

#define MAX_WORKERS 8
#define MAX_RESULT_BYTES (1 << 30)
#define REAP_PATIENCE (2 * SECOND)
#define MAX_MEMORY (2ULL << 30)
#ifdef __SANITIZE_ADDRESS__
#define BASE_MEMORY (1ULL << 30) /* ASan holds on to freed memory */
#else
#define BASE_MEMORY (128ULL << 20)
#endif

/* A worker is sent a job's index, and answers with this and then `size` bytes. */
struct reply {
    s64 status;
    u64 size;
};

struct worker {
    pid_t pid; /* 0 if it is not running */
    int socket;
    struct isolated_result *result; /* of its job; NULL while it has none */
    u64 deadline;
    struct reply reply;
    size_t received; /* of the reply and the data together */
};

static bool send_all(int socket, const void *data, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t part =
            TEMP_FAILURE_RETRY(send(socket, (const char *)data + sent, size - sent, MSG_NOSIGNAL));

        if (part <= 0)
            return false;
        sent += part;
    }
    return true;
}

static bool answer_job(const struct isolated_batch *batch, size_t index, int socket)
{
    struct error error = {0};
    struct reply reply = {0};
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);
    bool sent;

    if (!out)
        out_of_memory();
    reply.status = batch->work(batch->context, index, out, &error);
    if (fclose(out) != 0)
        out_of_memory();
    reply.size = reply.status ? strlen(error.message) : size;
    sent = send_all(socket, &reply, sizeof(reply)) &&
           send_all(socket, reply.status ? error.message : data, reply.size);
    free(data);
    return sent;
}

/* If a file makes the child use up the memory, the kernel should end it and not the recording. */
static void volunteer_for_oom_kill(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd >= 0)
        dprintf(fd, "1000");
    file__close(&fd);
}

static _Noreturn void serve(const struct isolated_batch *batch, int socket)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
    sigset_t unblocked;
    size_t index;

    sigemptyset(&unblocked);
    for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
        signal(fatal[i], SIG_DFL);
        sigaddset(&unblocked, fatal[i]);
    }
    sigprocmask(SIG_UNBLOCK, &unblocked, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    volunteer_for_oom_kill();
    while (TEMP_FAILURE_RETRY(recv(socket, &index, sizeof(index), MSG_WAITALL)) == sizeof(index)) {
        /* A change of credentials cancels the death signal; the alarm then ends an orphan. */
        alarm(min_u64(batch->time_limit / SECOND + 10, INT32_MAX));
        if (!answer_job(batch, index, socket))
            break;
        alarm(0);
    }
    _exit(0);
}

static bool start(struct worker *worker, const struct isolated_batch *batch)
{
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid = fork();
    if (pid == 0) {
        close(ends[0]);
        serve(batch, ends[1]);
    }
    file__close(&ends[1]);
    if (pid < 0) {
        file__close(&ends[0]);
        return false;
    }
    worker->pid = pid;
    worker->socket = ends[0];
    return true;
}

/* Returns its wait status. A child stuck in a dead file system is left behind. */
static int stop(struct worker *worker)
{
    u64 deadline = clock__monotonic() + REAP_PATIENCE;
    int status = 0;

    kill(worker->pid, SIGKILL);
    for (unsigned pause = 50;
         waitpid(worker->pid, &status, WNOHANG) == 0 && clock__monotonic() < deadline;
         pause += pause / 4)
        usleep(pause);
    file__close(&worker->socket);
    worker->pid = 0;
    return status;
}

/* Takes over `message`. */
static void fail_job(struct worker *worker, int code, char *message)
{
    free(worker->result->data);
    *worker->result = (struct isolated_result){-code, message, strlen(message)};
    worker->result = NULL;
}

static void fail_with_crash(struct worker *worker)
{
    int status = stop(worker);

    fail_job(worker, EIO,
             xasprintf("reading it crashed (%s)",
                       WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an early exit"));
}

static void assign(struct worker *worker, const struct isolated_batch *batch, size_t index,
                   struct isolated_result *result)
{
    u64 now = clock__monotonic();

    worker->result = result;
    worker->received = 0;
    worker->deadline = now + min_u64(batch->time_limit, UINT64_MAX - now);
    if (!worker->pid && !start(worker, batch)) {
        int code = errno;

        fail_job(worker, code, xasprintf("cannot start a process to read it: %s", strerror(code)));
    } else if (!send_all(worker->socket, &index, sizeof(index))) {
        fail_with_crash(worker);
    }
}

/* Takes what has arrived, and ends the job once that is all of it. */
static void receive(struct worker *worker)
{
    struct isolated_result *result = worker->result;
    const size_t head = sizeof(worker->reply);

    while (!result->data || worker->received < head + result->size) {
        char *to = result->data ? result->data + (worker->received - head)
                                : (char *)&worker->reply + worker->received;
        ssize_t got =
            recv(worker->socket, to, head + result->size - worker->received, MSG_DONTWAIT);

        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (got <= 0 ||
            ((worker->received += got) == head && worker->reply.size > MAX_RESULT_BYTES)) {
            fail_with_crash(worker);
            return;
        }
        if (worker->received == head) {
            result->status = worker->reply.status ? error__negative(worker->reply.status) : 0;
            result->size = worker->reply.size;
            result->data = xcalloc(result->size + 1, 1);
        }
    }
    worker->result = NULL;
}

/* Waits for news from any busy worker. Returns false if none is busy. */
static bool attend(struct worker *workers, unsigned count, u64 time_limit)
{
    struct pollfd waits[MAX_WORKERS];
    u64 first = UINT64_MAX, now = clock__monotonic();
    bool busy = false;

    for (unsigned i = 0; i < count; i++) {
        waits[i] = (struct pollfd){.fd = workers[i].result ? workers[i].socket : -1, POLLIN};
        if (workers[i].result) {
            first = min_u64(first, workers[i].deadline);
            busy = true;
        }
    }
    if (!busy)
        return false;
    poll(waits, count, first > now ? min_u64((first - now) / MILLISECOND + 1, INT32_MAX) : 0);
    for (unsigned i = 0; i < count; i++) {
        if (workers[i].result && waits[i].revents)
            receive(&workers[i]);
        if (workers[i].result && clock__monotonic() > workers[i].deadline) {
            stop(&workers[i]);
            fail_job(
                &workers[i], ETIMEDOUT,
                xasprintf("reading it took longer than %s", format__duration(time_limit).text));
        }
    }
    return true;
}

struct isolated_result *isolate__run_batch(const struct isolated_batch *batch)
{
    struct isolated_result *results = xcalloc(batch->count, sizeof(*results));
    struct worker workers[MAX_WORKERS] = {0};
    unsigned count = min_u64(max_u64(batch->workers, 1), MAX_WORKERS);
    size_t next = 0;

    do {
        for (unsigned i = 0; i < count; i++)
            for (; !workers[i].result && next < batch->count; next++)
                assign(&workers[i], batch, next, &results[next]);
    } while (attend(workers, count, batch->time_limit));
    for (unsigned i = 0; i < count; i++)
        if (workers[i].pid)
            kill(workers[i].pid, SIGKILL);
    for (unsigned i = 0; i < count; i++)
        if (workers[i].pid)
            stop(&workers[i]);
    return results;
}

void isolate__free_results(struct isolated_result *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(results[i].data);
    free(results);
}

unsigned isolate__useful_workers(void)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
        return MAX_WORKERS; /* more CPUs than the set holds */
    return min_u64(CPU_COUNT(&cpus), MAX_WORKERS);
}

/* Sets the soft limit, and returns the earlier one. */
static u64 set_data_limit(u64 bytes, bool only_lower)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    if (getrlimit(RLIMIT_DATA, &limit) == 0 && (!only_lower || bytes < limit.rlim_cur))
        setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, limit.rlim_max});
    return limit.rlim_cur;
}

u64 isolate__limit_memory(int fd)
{
    s64 held_kib = file__read_field("/proc/self/status", "VmData");
    u64 bytes = RLIM_INFINITY;
    struct stat info;

    if (held_kib >= 0 && fstat(fd, &info) == 0)
        bytes = ((u64)held_kib << 10) +
                min_u64(BASE_MEMORY + 4 * min_u64(info.st_size, MAX_MEMORY), MAX_MEMORY);
    return set_data_limit(bytes, true);
}

void isolate__restore_memory(u64 earlier)
{
    set_data_limit(earlier, false);
}

struct single_job {
    isolated_fn *work;
    void *context;
};

static int run_single_job(void *context, size_t index, FILE *out, struct error *error)
{
    const struct single_job *job = context;

    (void)index;
    return job->work(job->context, out, error);
}

int isolate__run(isolated_fn *work, void *context, u64 time_limit, char **data, size_t *size,
                 struct error *error)
{
    struct single_job job = {work, context};
    struct isolated_result *result = isolate__run_batch(&(struct isolated_batch){
        .work = run_single_job, .context = &job, .count = 1, .time_limit = time_limit});
    int status = result->status;

    *data = NULL;
    *size = 0;
    if (status) {
        status = error__set(error, -status, "%s", result->data);
    } else {
        *data = result->data;
        *size = result->size;
        result->data = NULL;
    }
    isolate__free_results(result, 1);
    return status;
}
