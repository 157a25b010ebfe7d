#include "service/archive.h"

#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/file.h"
#include "service/lock.h"
#include "service/retention.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"
#include "util/log.h"
#include "util/outfile.h"
#include "util/parse.h"

#define BACKLOG_LIMIT (4 << 20)

/* A window in the form of its file. */
struct pending {
    char *data;
    size_t size;
    u64 start, end;
};

struct archive {
    struct retention retention;
    struct archive_status status;
    gid_t group; /* or NONE */
    char *lock_path;
    int lock;
    u64 sequence;                /* of the last window */
    VEC(struct pending) backlog; /* oldest first */
    u64 backlog_bytes;
    bool failing;
    u64 lost_while_failing;
};

static int find_group(const char *name, gid_t *gid, struct error *error)
{
    const struct group *group;
    u64 number;

    if (parse__u64(name, &number) && number < NONE)
        *gid = number;
    else if ((group = getgrnam(name)))
        *gid = group->gr_gid;
    else
        return error__usage(error, "there is no group '%.200s'; give --group a name or number",
                            name);
    if (geteuid() != 0 && *gid != getegid() && !group_member(*gid))
        return error__set(error, EPERM, "cannot give files to the group %s: this user is not in it",
                          name);
    return 0;
}

static int check_writable(const char *path, struct error *error)
{
    struct outfile *probe;
    int result = outfile__start(path, PROFILE_FILE_MODE, &probe, error);

    outfile__free(probe);
    return result;
}

/* Makes the directory ours, at the start and again if someone has removed it. */
static int claim(struct archive *archive, struct error *error)
{
    const char *directory = archive->retention.directory;
    const window_file_vec *windows = &archive->retention.windows;
    mode_t mask;
    int result;

    if (lock__holds(archive->lock_path, archive->lock))
        return 0;
    file__close(&archive->lock);
    /* The group must be able to enter, whatever the umask. */
    mask = umask(0);
    result =
        outfile__make_directory(directory, archive->group == NONE ? 0755 & ~mask : 0755, error);
    umask(mask);
    if (!result)
        result = check_writable(archive->lock_path, error);
    if (!result)
        result = lock__take(archive->lock_path, "daemon", &archive->lock, error);
    if (!result)
        result = retention__scan(&archive->retention, error);
    if (result == -EBUSY)
        error__append(error, "; stop it, or choose another --dir");
    if (result)
        file__close(&archive->lock);
    else if (windows->count)
        archive->sequence = max_u64(archive->sequence, vec_last(windows)->sequence);
    return result;
}

int archive__open(const struct archive_options *options, struct archive **result,
                  struct error *error)
{
    struct archive *archive = xcalloc(1, sizeof(*archive));
    int status;

    *archive = (struct archive){
        .retention = {options->directory, options->max_size, .max_age = options->max_age},
        .group = NONE,
        .lock_path = xasprintf("%s/.profagg.lock", options->directory),
        .lock = -1,
    };
    status = options->group ? find_group(options->group, &archive->group, error) : 0;
    if (!status)
        status = claim(archive, error);
    if (status) {
        archive__free(archive);
        archive = NULL;
    }
    *result = archive;
    return status;
}

void archive__free(struct archive *archive)
{
    if (!archive)
        return;
    vec_for_each (window, &archive->backlog)
        free(window->data);
    vec_free(&archive->backlog);
    retention__clear(&archive->retention);
    file__close(&archive->lock);
    free(archive->lock_path);
    free(archive);
}

static void enqueue(struct archive *archive, const struct profile *profile)
{
    struct pending window = {.start = profile->start_time, .end = profile->end_time};
    FILE *stream = open_memstream(&window.data, &window.size);
    struct error error;
    int result;

    if (!stream)
        out_of_memory();
    result = profile_file__write(profile, stream, &error);
    if (fclose(stream) != 0)
        out_of_memory();
    if (result) {
        log__warning("a window is lost: %s", error.message);
        archive->status.lost++;
        free(window.data);
        return;
    }
    vec_push(&archive->backlog, window);
    archive->backlog_bytes += window.size;
}

static void dequeue(struct archive *archive)
{
    struct pending *first = archive->backlog.items;

    archive->backlog_bytes -= first->size;
    free(first->data);
    memmove(first, first + 1, --archive->backlog.count * sizeof(*first));
}

static int save(struct archive *archive, const struct pending *pending, struct error *error)
{
    struct window_file window =
        window_file__make(pending->start, pending->end, archive->sequence + 1);
    char *path = xasprintf("%s/%s", archive->retention.directory, window.name);
    struct outfile *file;
    int result = outfile__start(path, PROFILE_FILE_MODE, &file, error);

    free(path);
    if (result)
        return result;
    if (archive->group != NONE)
        outfile__share(file, archive->group);
    fwrite(pending->data, 1, pending->size, outfile__stream(file));
    result = outfile__commit_new(file, error);
    outfile__free(file);
    if (!result || result == -EEXIST)
        archive->sequence++;
    if (result)
        return result;
    window.size = pending->size;
    retention__add(&archive->retention, &window);
    archive->status.saved++;
    archive->status.last_save = clock__wall();
    return 0;
}

static void note_failure(struct archive *archive, const struct error *error)
{
    archive->status.errors++;
    if (!archive->failing)
        log__warning("%s. Sampling goes on, and up to %s of windows wait in memory. If the disk is "
                     "full, make room or lower --max-size.",
                     error->message, format__size(BACKLOG_LIMIT).text);
    archive->failing = true;
    while (archive->backlog_bytes > BACKLOG_LIMIT && archive->backlog.count > 1) {
        if (!archive->lost_while_failing++)
            log__warning("windows still cannot be written; the oldest of them are being dropped");
        archive->status.lost++;
        dequeue(archive);
    }
}

static void note_recovery(struct archive *archive)
{
    log__info("writing to %s again; windows lost meanwhile: %s", archive->retention.directory,
              format__count(archive->lost_while_failing).text);
    archive->failing = false;
    archive->lost_while_failing = 0;
}

void archive__add(struct archive *archive, const struct profile *window)
{
    struct error error;
    int result = claim(archive, &error);

    enqueue(archive, window);
    while (!result && archive->backlog.count) {
        result = save(archive, archive->backlog.items, &error);
        if (!result)
            dequeue(archive);
    }
    if (archive->lock >= 0)
        retention__enforce(&archive->retention, clock__wall());
    if (result)
        note_failure(archive, &error);
    else if (archive->failing)
        note_recovery(archive);
}

struct archive_status archive__status(const struct archive *archive)
{
    struct archive_status status = archive->status;

    status.expired = archive->retention.expired;
    status.waiting = archive->backlog.count;
    status.stored = archive->retention.windows.count;
    status.stored_bytes = archive->retention.bytes;
    return status;
}
