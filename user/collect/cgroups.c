#include "collect/cgroups.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/file.h"
#include "util/keyset.h"
#include "util/text.h"
#include "util/vec.h"

#define MANY_PATHS 4096

struct cgroups {
    char *mount; /* NULL if there is none */
    struct keyset *ids;
    string_vec paths;
    bool may_search;
};

static char *find_mount(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char line[8192], *mount = NULL;

    while (mounts && !mount && getmntent_r(mounts, &entry, line, sizeof(line)))
        if (strcmp(entry.mnt_type, "cgroup2") == 0)
            mount = xstrdup(entry.mnt_dir);
    if (mounts)
        endmntent(mounts);
    return mount;
}

struct cgroups *cgroups__new(void)
{
    struct cgroups *cgroups = xcalloc(1, sizeof(*cgroups));

    cgroups->mount = find_mount();
    cgroups->ids = keyset__new(sizeof(u64));
    return cgroups;
}

void cgroups__free(struct cgroups *cgroups)
{
    if (!cgroups)
        return;
    string_vec__free(&cgroups->paths);
    keyset__free(cgroups->ids);
    free(cgroups->mount);
    free(cgroups);
}

static int open_cgroup(const char *prefix, const char *name)
{
    char *path = xasprintf("%s%s%s", prefix, *prefix ? "/" : "", name);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs info;

    free(path);
    if (fd >= 0 && (fstatfs(fd, &info) != 0 || info.f_type != CGROUP2_SUPER_MAGIC))
        file__close(&fd);
    return fd;
}

int cgroups__open(const struct cgroups *cgroups, const char *name, int *fd, struct error *error)
{
    *fd = -1;
    if (!cgroups->mount)
        return error__set(error, ENOENT,
                          "-G needs cgroup v2, which is not mounted: mount -t cgroup2 none DIR");
    *fd = open_cgroup(cgroups->mount, name);
    if (*fd < 0)
        *fd = open_cgroup("", name);
    if (*fd < 0)
        return error__set(error, ENOENT,
                          "there is no cgroup %s under %s; /proc/PID/cgroup shows a process's",
                          name, cgroups->mount);
    return 0;
}

static void remember(struct cgroups *cgroups, u64 id, const char *path)
{
    bool added;

    keyset__add(cgroups->ids, &id, &added);
    if (added)
        vec_push(&cgroups->paths, xstrdup(*path ? path : "/"));
}

/* A cgroup's id is its directory's inode number. */
static void remember_process(struct cgroups *cgroups, const char *process)
{
    char *text = file__read_text("/proc/%s/cgroup", process), *rest = text;

    for (char *line; (line = strsep(&rest, "\n"));) {
        struct stat info;
        char *directory;

        if (!text__starts_with(line, "0::"))
            continue;
        directory = xasprintf("%s%s", cgroups->mount, line + 3);
        if (stat(directory, &info) == 0)
            remember(cgroups, info.st_ino, line + 3);
        free(directory);
    }
    free(text);
}

static void remember_all(struct cgroups *cgroups)
{
    FTS *tree = fts_open((char *[]){cgroups->mount, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);

    for (FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_D)
            remember(cgroups, entry->fts_ino, entry->fts_path + strlen(cgroups->mount));
    if (tree)
        fts_close(tree);
}

const char *cgroups__path(struct cgroups *cgroups, u64 id, u32 pid)
{
    char text[48];

    if (!cgroups->mount)
        return "";
    for (int step = 0; keyset__find(cgroups->ids, &id) == NONE; step++) {
        if (step == 0) {
            snprintf(text, sizeof(text), "%u", pid);
            remember_process(cgroups, text);
        } else if (step == 1) {
            remember_process(cgroups, "self");
        } else if (cgroups->may_search) {
            cgroups->may_search = false;
            remember_all(cgroups);
        } else {
            snprintf(text, sizeof(text), "[cgroup %" PRIu64 "]", id);
            remember(cgroups, id, text);
        }
    }
    return cgroups->paths.items[keyset__find(cgroups->ids, &id)];
}

void cgroups__allow_search(struct cgroups *cgroups)
{
    cgroups->may_search = true;
}

void cgroups__forget(struct cgroups *cgroups)
{
    if (cgroups->paths.count < MANY_PATHS)
        return;
    string_vec__free(&cgroups->paths);
    keyset__free(cgroups->ids);
    cgroups->ids = keyset__new(sizeof(u64));
}
