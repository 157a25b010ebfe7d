#include "collect/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "collect/roots.h"
#include "symbols/naming.h"
#include "util/file.h"
#include "util/text.h"

#define DELETED " (deleted)"
#define SWEEP_SLACK 1024
#define IRREPLACEABLE 3 /* the least worth() of a file that may not be found again */

struct files {
    VEC(struct mapped_file *) all;
    /* Keys are "IDENTITY PATH", and "IDENTITY " for the same file under any name. */
    struct keyset *keys;
    VEC(struct mapped_file *) by_key;
    root_vec roots;
    u32 open, max_open; /* `open` leaves out the roots */
    size_t keys_after_sweep;
    file_fn *forget;
    void *context;
};

struct files *files__new(u32 max_open, file_fn *forget, void *context)
{
    struct files *files = xcalloc(1, sizeof(*files));

    files->keys = keyset__new(0);
    files->max_open = max_open;
    files->forget = forget;
    files->context = context;
    return files;
}

static void close_file(struct files *files, struct mapped_file *file)
{
    files->open -= file->located.fd >= 0;
    file__close(&file->located.fd);
    roots__release(&files->roots, &file->located.root);
}

static void free_file(struct files *files, struct mapped_file *file)
{
    close_file(files, file);
    located__clear(&file->located);
    free(file->path);
    free(file->build_id);
    free(file->reason);
    free(file);
}

void files__free(struct files *files)
{
    if (!files)
        return;
    vec_for_each (file, &files->all)
        free_file(files, *file);
    vec_free(&files->all);
    vec_free(&files->roots);
    vec_free(&files->by_key);
    keyset__free(files->keys);
    free(files);
}

/* Where the entry for a key is kept. It moves at the next call. */
static struct mapped_file **entry(struct files *files, const char *identity, const char *path)
{
    char *key = xasprintf("%s %s", identity, path);
    u32 index = keyset__add(files->keys, key, NULL);

    free(key);
    vec_resize(&files->by_key, keyset__count(files->keys));
    return &files->by_key.items[index];
}

static struct mapped_file *add_file(struct files *files, const char *path, const char *build_id)
{
    struct mapped_file *file = xcalloc(1, sizeof(*file));

    file->path = xstrdup(path);
    file->build_id = xstrdup(build_id);
    file->located.fd = file->located.root = -1;
    file->object = NONE;
    vec_push(&files->all, file);
    return file;
}

/* How much it would cost to close a file: one that is deleted could never be found again. */
static int worth(const struct mapped_file *file)
{
    struct stat info;

    if (!file->users && file->object == NONE)
        return 0;
    if (file->located.root >= 0 || (fstat(file->located.fd, &info) == 0 && !info.st_nlink))
        return IRREPLACEABLE + (file->object != NONE);
    return file->object == NONE ? 1 : 2;
}

/* Closes many at once, so that it is seldom needed, but few of those whose names it would cost. */
static void make_room(struct files *files)
{
    if (files__open_count(files) + 2 <= files->max_open)
        return;
    for (int level = 0; level <= IRREPLACEABLE + 1; level++) {
        u32 spare = level < IRREPLACEABLE ? files->max_open / 2 : files->max_open / 16 + 2;

        vec_for_each (slot, &files->all) {
            struct mapped_file *file = *slot;

            if (files__open_count(files) + spare <= files->max_open)
                return;
            if (file->located.fd >= 0 && !file->is_vdso && worth(file) <= level)
                close_file(files, file);
        }
    }
}

/* Gives `located` to `file`. */
static void fill(struct files *files, struct mapped_file *file, const struct located *located)
{
    close_file(files, file);
    located__clear(&file->located);
    file->located = *located;
    file->located.root = roots__share(&files->roots, located->root);
    files->open += located->fd >= 0;
    free(file->reason);
    file->reason = NULL;
}

static const char *identity_of(const struct layout *layout)
{
    return *layout->build_id ? layout->build_id : layout->fingerprint;
}

/* Gives `located` to the entry for what it really is, however the mapping named it. */
static struct mapped_file *adopt(struct files *files, const char *path,
                                 const struct located *located)
{
    const char *identity = identity_of(&located->layout);
    struct mapped_file *file = *entry(files, identity, path);

    if (!file)
        file = add_file(files, path, located->layout.build_id);
    *entry(files, identity, path) = file;
    *entry(files, identity, "") = file;
    fill(files, file, located);
    return file;
}

static struct mapped_file *unreadable(struct files *files, const char *identity, const char *path,
                                      const char *build_id, const char *reason)
{
    struct mapped_file *file = *entry(files, identity, path);

    /* A build that was read before still has its layout; an inode may hold something else now. */
    if (file && (file->reason || *build_id))
        return file;
    file = add_file(files, path, build_id);
    file->reason = xstrdup(reason);
    return *entry(files, identity, path) = file;
}

static struct mapped_file *get_special(struct files *files, const struct side_mapping *mapping)
{
    struct located located = {.root = -1};
    struct mapped_file *file;
    struct error error;

    /* A 32-bit process has another vDSO than ours. */
    if (strcmp(mapping->path, "[vdso]") != 0 || mapping->start <= UINT32_MAX)
        return unreadable(files, "kernel's", mapping->path, "", "the kernel made this code");
    file = *entry(files, "ours", mapping->path);
    if (file)
        return file;
    located.fd = naming__open_vdso();
    if (located.fd < 0 || layout__read(located.fd, &located.layout, &error)) {
        file__close(&located.fd);
        return unreadable(files, "ours", mapping->path, "", "the vDSO could not be read");
    }
    file = add_file(files, mapping->path, located.layout.build_id);
    file->is_vdso = true;
    fill(files, file, &located);
    return *entry(files, "ours", mapping->path) = file;
}

static bool is_memory(const char *path)
{
    static const char *const prefixes[] = {"//anon",    "[heap]", "[stack",        "[anon",
                                           "/dev/zero", "/SYSV",  "/anon_hugepage"};

    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (text__starts_with(path, prefixes[i]))
            return true;
    return !*path;
}

static char *inode_identity(u64 device, u64 inode)
{
    return xasprintf("%" PRIx64 ":%" PRIu64, device, inode);
}

static struct mapped_file *get_file(struct files *files, struct file_request *request,
                                    const char *identity)
{
    const struct side_mapping *mapping = request->mapping;
    struct mapped_file *file = *entry(files, identity, request->path), *twin;
    struct located located;
    struct error error;

    /* While a file is held open, no other can have its inode. */
    if (file && file->located.fd >= 0 &&
        (*mapping->build_id || ((u32)file->located.info.st_ino == (u32)mapping->inode &&
                                located__is_intact(&file->located))))
        return file;
    make_room(files);
    twin = *entry(files, identity, "");
    request->spare_fd = twin ? twin->located.fd : -1;
    if (locate__file(request, &located, &error) == 0) {
        file = adopt(files, request->path, &located);
        return *entry(files, identity, request->path) = file;
    }
    if (!*mapping->build_id && text__starts_with(request->path, "/memfd:"))
        return NULL;
    return unreadable(files, identity, request->path, mapping->build_id, error.message);
}

struct mapped_file *files__get(struct files *files, struct file_request request)
{
    const struct side_mapping *mapping = request.mapping;
    size_t length = strlen(mapping->path);
    struct mapped_file *file;
    char *path, *identity;

    if (is_memory(mapping->path))
        return NULL;
    if (*mapping->path == '[')
        return get_special(files, mapping);
    path = xstrndup(mapping->path,
                    text__ends_with(mapping->path, DELETED) ? length - strlen(DELETED) : length);
    identity = *mapping->build_id ? xstrdup(mapping->build_id)
                                  : inode_identity(mapping->device, mapping->inode);
    request.path = path;
    file = get_file(files, &request, identity);
    free(identity);
    free(path);
    return file;
}

void files__expect(struct files *files, const char *path)
{
    struct located located = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .root = -1};
    struct mapped_file *file;
    struct error error;
    char *identity;

    if (located.fd < 0 || fstat(located.fd, &located.info) != 0 ||
        layout__read(located.fd, &located.layout, &error)) {
        file__close(&located.fd);
        return;
    }
    file = adopt(files, "", &located);
    file->users++; /* for good */
    identity = inode_identity(located.info.st_dev, located.info.st_ino);
    *entry(files, identity, "") = file;
    free(identity);
}

void files__reopen(struct files *files, struct mapped_file *file, u32 pid, u64 start, u64 end)
{
    struct side_mapping mapping = {.start = start, .end = end, .inode = file->located.info.st_ino};
    struct file_request request = {&mapping, file->path, 0, {pid}, -1};
    struct located located;
    struct error error;

    if (file->located.fd >= 0 || file->reason)
        return;
    make_room(files);
    if (locate__file(&request, &located, &error))
        return;
    if (strcmp(identity_of(&located.layout), identity_of(&file->located.layout)) == 0)
        fill(files, file, &located);
    else
        located__clear(&located);
}

static bool is_needed(const struct mapped_file *file)
{
    return file->users || file->object != NONE;
}

void files__sweep(struct files *files, bool all)
{
    struct keyset *keys;
    size_t kept = 0;

    if (!all && files->by_key.count < files->keys_after_sweep * 2 + SWEEP_SLACK)
        return;
    keys = keyset__new(0);
    for (u32 i = 0; i < files->by_key.count; i++)
        if (files->by_key.items[i] && is_needed(files->by_key.items[i]))
            files->by_key.items[keyset__add(keys, keyset__key(files->keys, i), NULL)] =
                files->by_key.items[i];
    keyset__free(files->keys);
    files->keys = keys;
    files->by_key.count = files->keys_after_sweep = keyset__count(keys);
    vec_for_each (file, &files->all) {
        if (is_needed(*file)) {
            files->all.items[kept++] = *file;
        } else {
            files->forget(files->context, *file);
            free_file(files, *file);
        }
    }
    files->all.count = kept;
}

u32 files__open_count(const struct files *files)
{
    return files->open + files->roots.count;
}
