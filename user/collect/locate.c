#include "collect/locate.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/roots.h"
#include "util/clock.h"
#include "util/file.h"

#define OPEN_PATH (O_PATH | O_CLOEXEC)

static int open_in_proc(u32 tid, const char *name)
{
    char path[96];

    snprintf(path, sizeof(path), "/proc/%u/%s", tid, name);
    return open(path, OPEN_PATH);
}

/* The kernel's paths have no symlinks, so one that is there now was put there since. */
static int open_under(int root, const char *path)
{
    struct open_how how = {.flags = OPEN_PATH,
                           .resolve = RESOLVE_NO_SYMLINKS | (root < 0 ? 0 : RESOLVE_IN_ROOT)};

    return syscall(SYS_openat2, root < 0 ? AT_FDCWD : root, path, &how, sizeof(how));
}

/* Takes the root and owner of the first of the request's threads that still has a root. */
static bool find_root(const struct file_request *request, struct located *file)
{
    for (size_t i = 0; i < LOCATE_RELATIVES && request->tids[i]; i++) {
        int process = open_in_proc(request->tids[i], "");
        struct stat info = {0};

        if (process >= 0 && fstat(process, &info) == 0)
            file->root = openat(process, "root", OPEN_PATH);
        file__close(&process);
        if (file->root < 0)
            continue;
        file->uid = info.st_uid;
        if (roots__is_ours(file->root))
            file__close(&file->root);
        return true;
    }
    return false;
}

static u64 modified_at(const struct stat *info)
{
    return info->st_mtim.tv_sec * SECOND + info->st_mtim.tv_nsec;
}

/* Without a build ID, the file must be that inode, and not written to since it was mapped. */
static bool is_same_inode(const struct file_request *request, const struct stat *info)
{
    u64 now = clock__wall(), age = clock__monotonic() - request->time;

    /* Overlay and btrfs file systems show other devices, and overlays other high bits. */
    if ((u32)info->st_ino != (u32)request->mapping->inode)
        return false;
    return !request->time || modified_at(info) > now || modified_at(info) <= now - age;
}

/* Takes `candidate`, and makes it the located file if it is the right one. */
static int consider(const struct file_request *request, int candidate, struct located *file,
                    struct error *error)
{
    const char *build_id = request->mapping->build_id;
    char self[32];
    int result = -ESTALE;

    if (candidate < 0)
        return errno == EACCES || errno == EMFILE ? -errno : -ENOENT;
    snprintf(self, sizeof(self), "/proc/self/fd/%d", candidate);
    if (fstat(candidate, &file->info) == 0 && S_ISREG(file->info.st_mode) &&
        (*build_id || is_same_inode(request, &file->info))) {
        file->fd = open(self, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file->fd < 0)
            result = error__negative(-errno);
        else if (layout__read(file->fd, &file->layout, error))
            result = *build_id ? -ESTALE : -ENOEXEC;
        else if (!*build_id || strcmp(build_id, file->layout.build_id) == 0)
            result = 0;
    }
    close(candidate);
    if (result) {
        layout__clear(&file->layout);
        file__close(&file->fd);
    }
    return result;
}

static int open_candidate(const struct file_request *request, int root, int attempt)
{
    char name[64];

    switch (attempt) {
    case 0: /* reaches deleted files too, but only while mapped, and with CAP_SYS_ADMIN */
        snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, request->mapping->start,
                 request->mapping->end);
        return open_in_proc(request->tids[0], name);
    case 1:
        return open_under(root, request->path);
    case 2:
        return open_under(-1, request->path);
    case 3:
        return open_in_proc(request->tids[0], "exe");
    default:
        return fcntl(request->spare_fd, F_DUPFD_CLOEXEC, 0);
    }
}

int locate__file(const struct file_request *request, struct located *file, struct error *error)
{
    int result = -ENOENT, by_path = -ENOENT;
    bool alive;

    *file = (struct located){.fd = -1, .root = -1, .opened = clock__wall()};
    alive = find_root(request, file);
    for (int attempt = 0; attempt <= 4 && result && result != -ENOEXEC; attempt++) {
        result = consider(request, open_candidate(request, file->root, attempt), file, error);
        if (attempt == 1)
            by_path = result;
    }
    if (!result && !alive)
        file->uid = file->info.st_uid;
    if (result)
        located__clear(file);
    if (!result || result == -ENOEXEC)
        return result;
    if (by_path == -ENOENT || by_path == -ESTALE)
        return error__set(error, by_path, "the file was %s before it could be opened",
                          by_path == -ESTALE ? "replaced" : "deleted, or its process gone,");
    return error__set(error, by_path, "the file could not be opened: %s", strerror(-by_path));
}

bool located__is_intact(const struct located *file)
{
    struct layout now;
    struct error unused;
    struct stat info;
    bool same;

    if (file->fd < 0 || fstat(file->fd, &info) != 0)
        return false;
    /* File times are coarse, so they prove nothing about a file that was fresh when opened. */
    if (info.st_size == file->info.st_size && modified_at(&info) == modified_at(&file->info) &&
        modified_at(&info) + SECOND < file->opened)
        return true;
    if (layout__read(file->fd, &now, &unused))
        return false;
    same = strcmp(now.build_id, file->layout.build_id) == 0 &&
           strcmp(now.fingerprint, file->layout.fingerprint) == 0;
    layout__clear(&now);
    return same;
}

void located__clear(struct located *file)
{
    file__close(&file->fd);
    file__close(&file->root);
    layout__clear(&file->layout);
}
