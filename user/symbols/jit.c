#include "symbols/jit.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/answer.h"
#include "symbols/isolate.h"
#include "symbols/perf_map.h"
#include "symbols/reach.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"
#include "util/text.h"

#define MAX_MAP_BYTES (256 << 20)
#define READ_TIME_LIMIT (10 * SECOND)
#define CLOCK_SLACK SECOND /* both a file's times and a process's are coarse */
#define START_TIME_FIELD 22

struct jit_map {
    u32 pid;        /* as the process knows itself; 0 if that is unknown */
    u32 uid;        /* ours if it is unknown */
    bool own_tmp;   /* its /tmp is not ours */
    int tmp;        /* that directory, or -1. Its mount may outlive the process's namespace. */
    bool nested;    /* it is in a pid namespace below ours */
    u64 start_time; /* on CLOCK_BOOTTIME */
};

struct jit_job {
    const struct jit_map *map;
    char path[32];
    struct addresses addresses;
};

/* The last number on a line of /proc/PID/status, and how many there are. */
static unsigned last_number(const char *status, const char *label, u32 *number)
{
    const char *at = status ? strstr(status, label) : NULL;
    unsigned count = 0;
    char *end;

    for (at = at ? at + strlen(label) : ""; *at == '\t' && isdigit((u8)at[1]); at = end, count++)
        *number = strtoul(at, &end, 10);
    return count;
}

static u64 read_start_time(u32 pid)
{
    char *stat = file__read_text("/proc/%u/stat", pid);
    const char *at = stat ? strrchr(stat, ')') : NULL;
    u64 ticks;

    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    ticks = at ? strtoull(at, NULL, 10) : 0;
    free(stat);
    return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

/* Returns false if the process is gone. */
static bool find_tmp(struct jit_map *map, u32 pid)
{
    struct stat theirs, ours;
    char path[32];
    int root;

    snprintf(path, sizeof(path), "/proc/%u/root", pid);
    root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return errno != ENOENT && errno != ESRCH;
    map->tmp = reach__directory(root, "/tmp");
    map->own_tmp = fstat(map->tmp, &theirs) != 0 || stat("/tmp", &ours) != 0 ||
                   theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino;
    if (!map->own_tmp)
        file__close(&map->tmp);
    close(root);
    return true;
}

struct jit_map *jit_map__new(u32 pid, const struct jit_map *parent_view)
{
    struct jit_map *map = xcalloc(1, sizeof(*map));
    char *status = file__read_text("/proc/%u/status", pid);

    *map = (struct jit_map){
        .pid = pid, .uid = geteuid(), .tmp = -1, .start_time = read_start_time(pid)};
    map->nested = last_number(status, "\nNSpid:", &map->pid) > 1;
    last_number(status, "\nUid:", &map->uid); /* the last is the one that owns new files */
    if ((!status || !find_tmp(map, pid)) && parent_view) {
        map->own_tmp = parent_view->own_tmp;
        map->tmp = parent_view->tmp < 0 ? -1 : fcntl(parent_view->tmp, F_DUPFD_CLOEXEC, 0);
    }
    if (!status && parent_view) {
        map->uid = parent_view->uid;
        map->nested = parent_view->nested;
        map->pid = map->nested ? 0 : pid;
        map->start_time = parent_view->start_time;
    }
    free(status);
    return map;
}

void jit_map__free(struct jit_map *map)
{
    if (!map)
        return;
    file__close(&map->tmp);
    free(map);
}

/* Relative to the process's /tmp, if it has its own. */
static const char *path_to_open(const struct jit_job *job)
{
    return job->map->own_tmp ? text__base_name(job->path) : job->path;
}

static bool is_present(const struct jit_job *job)
{
    struct stat file;

    return job->map->pid &&
           fstatat(job->map->tmp, path_to_open(job), &file, AT_SYMLINK_NOFOLLOW) == 0;
}

static int describe_absence(const struct jit_job *job, struct error *error)
{
    if (!job->map->pid)
        return error__set(error, ESRCH, "the process ended before its JIT map could be located");
    return error__set(error, ENOENT,
                      "generated code, and there is no %s; have the runtime write one, as node "
                      "--perf-basic-prof does",
                      job->path);
}

static int open_map(const struct jit_job *job, struct error *error)
{
    const struct jit_map *map = job->map;
    int fd = reach__open(&(struct reach){map->tmp, map->uid}, path_to_open(job), O_NOFOLLOW);

    if (fd < 0)
        return error__set(error, -fd, "%s was refused: %s", job->path,
                          fd == -ENXIO ? "it is not a regular file" : strerror(-fd));
    return fd;
}

/* Anyone can create a file in /tmp, and an earlier owner of the pid may have left one. */
static int check_map(const struct jit_job *job, const struct stat *file, struct error *error)
{
    u64 lifetime = clock__read(CLOCK_BOOTTIME) - job->map->start_time;
    u64 written = file->st_mtim.tv_sec * SECOND + file->st_mtim.tv_nsec;

    if (file->st_uid != job->map->uid && file->st_uid != 0)
        return error__set(error, EPERM, "%s was refused: it belongs to another user", job->path);
    if (written + CLOCK_SLACK + lifetime < clock__wall())
        return error__set(error, ESTALE, "%s was refused: it is older than the process", job->path);
    if (file->st_size > MAX_MAP_BYTES)
        return error__set(error, EFBIG, "%s was refused: it is larger than %s", job->path,
                          format__size(MAX_MAP_BYTES).text);
    return 0;
}

static int read_map(void *context, FILE *out, struct error *error)
{
    const struct jit_job *job = context;
    struct answer answer = {.out = out};
    int fd = open_map(job, error), result;
    struct stat file;

    if (fd < 0)
        return fd;
    result = fstat(fd, &file) != 0 ? error__errno(error, "cannot read %s", job->path)
                                   : check_map(job, &file, error);
    if (!result && perf_map__name(fd, file.st_size, &job->addresses.values, &answer))
        answer__reason(&answer, "%s has no entry for this address", job->path);
    answer__finish(&answer);
    close(fd);
    return result;
}

void jit_map__apply(struct jit_map *map, struct profile *profile, u32 object,
                    const u32_vec *locations)
{
    struct jit_job job = {.map = map, .addresses = addresses__of(profile, locations)};
    struct error error;
    char *data = NULL;
    size_t size = 0;
    int result;

    snprintf(job.path, sizeof(job.path), "/tmp/perf-%u.map", map->pid);
    /* Many processes generate code and write no map; they are not worth a child process. */
    if (!is_present(&job))
        result = describe_absence(&job, &error);
    else
        result = isolate__run(read_map, &job, READ_TIME_LIMIT, &data, &size, &error);
    if (result) {
        profile->objects.items[object].reason = profile__intern(profile, error.message);
    } else {
        struct answer_reader *reader = answer_reader__new(profile);

        answer_reader__apply(reader, object, &job.addresses, data, size);
        answer_reader__free(reader);
    }
    free(data);
    addresses__clear(&job.addresses);
}
