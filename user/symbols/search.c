#include "symbols/search.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <unistd.h>

#include "util/text.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* A path to try. Only regular files are opened, and only a matching one is used. */
struct place {
    struct reach reach;
    char *path;
    bool named;    /* by the user, with --binary */
    bool expected; /* the path is meant for this object, so another build there is worth a word */
};

typedef VEC(struct place) place_vec;

/* What a separate debug file must be. */
struct debug_match {
    struct search *search;
    const char *section;
    const char *link_name; /* from .gnu_debuglink, or "" */
    u32 link_checksum;
};

struct search search__for(const struct profile *profile, u32 object,
                          const struct naming_options *options, int symfs)
{
    const struct profile_object *wanted = &profile->objects.items[object];

    return (struct search){.options = options,
                           .symfs = symfs,
                           .kind = wanted->kind,
                           .executable = wanted->flags & OBJECT_EXECUTABLE,
                           .path = profile__string(profile, wanted->path),
                           .build_id = profile__string(profile, wanted->build_id),
                           .fingerprint = profile__string(profile, wanted->fingerprint),
                           .kernel_release = profile__string(profile, profile->kernel_release),
                           .reach = reach__own()};
}

void search__clear(struct search *search)
{
    free(search->refused);
    search->refused = NULL;
}

int search__open_symfs(const struct naming_options *options)
{
    return options->symfs ? open(options->symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Takes over `path`. */
static void add(place_vec *places, struct reach reach, char *path, bool expected)
{
    vec_push(places, (struct place){reach, path, .expected = expected});
}

/* Adds a path under --symfs and in the process's root. Takes over `path`. */
static void add_in_roots(place_vec *places, const struct search *search, char *path, bool expected)
{
    if (search->symfs >= 0)
        add(places, (struct reach){search->symfs, geteuid()}, xstrdup(path), expected);
    add(places, search->reach, path, expected);
}

/* Adds a path below each debug directory. Takes over `path`. */
static void add_in_debug_dirs(place_vec *places, const struct search *search, char *path,
                              bool expected)
{
    const char *below = path + (*path == '/');
    bool stays_below = !strstr(path, "../"); /* the user vouches only for the directories */

    vec_for_each (directory, &search->options->debug_dirs)
        if (stays_below)
            add(places, reach__own(), xasprintf("%s/%s", *directory, below), expected);
    add_in_roots(places, search, xasprintf(SYSTEM_DEBUG_DIR "/%s", below), expected);
    if (search->reach.root >= 0 && stays_below)
        add(places, (struct reach){-1, search->reach.uid}, xasprintf(SYSTEM_DEBUG_DIR "/%s", below),
            false);
    free(path);
}

static void add_by_build_id(place_vec *places, const struct search *search, const char *build_id,
                            const char *suffix)
{
    if (strlen(build_id) > 2)
        add_in_debug_dirs(places, search,
                          xasprintf(".build-id/%.2s/%s%s", build_id, build_id + 2, suffix), true);
}

static void add_named(place_vec *places, const struct search *search)
{
    vec_for_each (binary, &search->options->binaries)
        vec_push(places, (struct place){reach__own(), xstrdup(*binary), .named = true});
}

static void add_kernel_images(place_vec *places, const struct search *search)
{
    const char *release = search->kernel_release;

    add_in_debug_dirs(places, search, xstrdup("vmlinux"), false);
    add_in_debug_dirs(places, search, xasprintf("boot/vmlinux-%s", release), false);
    add_in_debug_dirs(places, search, xasprintf("lib/modules/%s/vmlinux", release), false);
    add_in_roots(places, search, xasprintf("/boot/vmlinux-%s", release), false);
    add_in_roots(places, search, xasprintf("/lib/modules/%s/build/vmlinux", release), false);
}

/* `name` in the directory of `path`. The caller frees it. */
static char *beside(const char *path, const char *name)
{
    return xasprintf("%.*s%s", (int)(text__base_name(path) - path), path, name);
}

static void add_by_link(place_vec *places, const struct search *search, const char *name)
{
    char *hidden = xasprintf(".debug/%s", name);

    add_in_roots(places, search, beside(search->path, name), true);
    add_in_roots(places, search, beside(search->path, hidden), true);
    add_in_debug_dirs(places, search, beside(search->path, name), true);
    add_in_debug_dirs(places, search, xstrdup(name), false);
    free(hidden);
}

static void free_places(place_vec *places)
{
    vec_for_each (place, places)
        free(place->path);
    vec_free(places);
}

static void refuse(struct search *search, const struct place *place)
{
    bool in_symfs = search->symfs >= 0 && place->reach.root == search->symfs;

    search__clear(search);
    search->refused = xasprintf("%s%s", in_symfs ? search->options->symfs : "", place->path);
}

bool search__is_copy(const struct search *search, const struct layout *layout)
{
    if (*search->build_id)
        return strcmp(layout->build_id, search->build_id) == 0;
    return *search->fingerprint &&
           strncmp(layout->fingerprint, search->fingerprint, FINGERPRINT_CODE_DIGITS) == 0;
}

/* Equal code can have other names and lines, so only the user may vouch for a changed file. */
static bool is_same_build(const struct search *search, int fd, bool named)
{
    struct layout layout;
    struct error error;
    bool same = layout__read(fd, &layout, &error) == 0 && search__is_copy(search, &layout) &&
                (named || strcmp(layout.fingerprint, search->fingerprint) == 0);

    layout__clear(&layout);
    return same;
}

static int open_code_at(struct search *search, const struct place *place)
{
    int fd = reach__open(&place->reach, place->path, 0);

    if (fd < 0)
        return fd;
    if (!is_same_build(search, fd, place->named)) {
        search->replaced |= place->expected;
        if (place->expected || (place->named && !search->refused))
            refuse(search, place);
    } else if (layout__holds_code(fd)) {
        return fd;
    }
    close(fd);
    return -ENOENT;
}

int search__code(struct search *search)
{
    place_vec places = {0};
    int fd = search->kind == OBJECT_VDSO ? naming__open_vdso() : -ENOENT;

    if (fd >= 0 && is_same_build(search, fd, false))
        return fd;
    if (fd >= 0)
        close(fd);
    add_named(&places, search);
    if (search->kind == OBJECT_FILE)
        add_in_roots(&places, search, xstrdup(search->path), true);
    if (search->kind == OBJECT_KERNEL)
        add_kernel_images(&places, search);
    add_by_build_id(&places, search, search->build_id, "");
    fd = -ENOENT;
    for (size_t i = 0; fd < 0 && i < places.count; i++)
        fd = open_code_at(search, &places.items[i]);
    free_places(&places);
    return fd >= 0 ? fd : search->refused ? -ESTALE : -ENOENT;
}

typedef bool place_accept_fn(void *context, const struct place *place, int fd,
                             struct elf_file *file);

/* The first ELF file in `places` that is accepted. Frees the places. */
static struct elf_file *first_accepted(place_vec *places, place_accept_fn *accept, void *context)
{
    struct elf_file *file = NULL;

    for (size_t i = 0; !file && i < places->count; i++) {
        const struct place *place = &places->items[i];
        int fd = reach__open(&place->reach, place->path, 0);

        if (fd < 0)
            continue;
        file = elf_file__open(fd);
        if (file && accept(context, place, fd, file)) {
            file->path = xstrdup(place->path);
            file->reach = place->reach;
        } else {
            elf_file__free(file);
            file = NULL;
        }
        close(fd);
    }
    free_places(places);
    return file;
}

static bool is_debug_file(void *context, const struct place *place, int fd, struct elf_file *file)
{
    const struct debug_match *match = context;
    struct search *search = match->search;
    struct bytes image = elf_file__image(file);
    bool same;

    if (!elf_file__find(file, match->section))
        return false;
    if (*search->build_id && *file->build_id)
        same = strcmp(file->build_id, search->build_id) == 0;
    else
        same = is_same_build(search, fd, place->named) ||
               (*match->link_name &&
                libdeflate_crc32(0, image.data, image.size) == match->link_checksum);
    if (!same && place->expected)
        refuse(search, place);
    return same;
}

/* The section holds a file name, padding to four bytes, and the file's CRC-32. */
static void read_link(struct elf_file *code, struct debug_match *match)
{
    struct bytes link = elf_file__section(code, ".gnu_debuglink");
    const char *name = bytes__string(link, 0);

    match->link_name = text__base_name(name);
    match->link_checksum = bytes__number(link, (strlen(name) + 4) & ~UINT64_C(3), 4);
}

struct elf_file *search__debug(struct search *search, struct elf_file *code, const char *section)
{
    struct debug_match match = {search, section, .link_name = ""};
    place_vec places = {0};

    if (code)
        read_link(code, &match);
    add_named(&places, search);
    if (search->symfs >= 0 && search->kind == OBJECT_FILE)
        add(&places, (struct reach){search->symfs, geteuid()}, xstrdup(search->path), true);
    add_by_build_id(&places, search, search->build_id, ".debug");
    if (*match.link_name)
        add_by_link(&places, search, match.link_name);
    if (search->kind == OBJECT_KERNEL)
        add_kernel_images(&places, search);
    vec_for_each (directory, &search->options->debug_dirs) {
        const char *name = text__base_name(search->path);

        add(&places, reach__own(), xasprintf("%s/%s.debug", *directory, name), false);
        add(&places, reach__own(), xasprintf("%s/%s", *directory, name), false);
    }
    if (search->downloaded)
        add(&places, reach__own(), xstrdup(search->downloaded), true);
    return first_accepted(&places, is_debug_file, &match);
}

/* Adds the places where a file that `debug` refers to may be, or may have been moved to. */
static void add_referred(place_vec *places, const struct search *search,
                         const struct elf_file *debug, const char *path)
{
    const char *name = text__base_name(path);

    add_in_roots(places, search, *path == '/' ? xstrdup(path) : beside(search->path, path), false);
    if (debug->path && *path != '/')
        add(places, (struct reach){debug->reach.root, search->reach.uid}, beside(debug->path, path),
            false);
    if (debug->path)
        add(places, debug->reach, beside(debug->path, name), false);
    add_in_roots(places, search, beside(search->path, name), false);
    add_in_debug_dirs(places, search, xstrdup(name), false);
    if (text__starts_with(path, SYSTEM_DEBUG_DIR "/"))
        add_in_debug_dirs(places, search, xstrdup(path + strlen(SYSTEM_DEBUG_DIR)), false);
    add_named(places, search);
}

static bool has_build_id(void *build_id, const struct place *place, int fd, struct elf_file *file)
{
    (void)place, (void)fd;
    /* DWARF 5's form has the ID in .debug_sup, after a version, a flag, "" and a length. */
    if (!*file->build_id) {
        struct cursor id = cursor__at(elf_file__section(file, ".debug_sup"), 5);

        layout__format_build_id(id.at, id.left, file->build_id);
    }
    return *file->build_id && strcmp(file->build_id, build_id) == 0;
}

struct elf_file *search__shared(struct search *search, const struct elf_file *debug,
                                const char *path, const char *build_id)
{
    place_vec places = {0};

    add_by_build_id(&places, search, build_id, ".debug");
    add_referred(&places, search, debug, path);
    /* A debuginfod cache keeps each file in a directory named for its build ID. */
    if (search->downloaded) {
        char *sibling = xasprintf("../%s/debuginfo", build_id);

        add(&places, reach__own(), beside(search->downloaded, sibling), false);
        free(sibling);
    }
    return first_accepted(&places, has_build_id, (void *)build_id);
}

struct split_match {
    search_accept_fn *accept;
    void *context;
};

static bool is_split_file(void *context, const struct place *place, int fd, struct elf_file *file)
{
    const struct split_match *match = context;

    (void)place, (void)fd;
    return match->accept(match->context, file);
}

/* A build tree that was moved keeps its subdirectories, so each ending of `path` is tried. */
static void add_moved(place_vec *places, const struct search *search, const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return;
    for (const char *tail = path, *slash; (slash = strchr(tail, '/')); tail = slash + 1) {
        if (slash == tail)
            continue;
        add_in_debug_dirs(places, search, xstrdup(tail), false);
        add_in_roots(places, search, beside(search->path, tail), false);
    }
}

struct elf_file *search__split(struct search *search, const struct elf_file *debug,
                               const char *path, search_accept_fn *accept, void *context)
{
    place_vec places = {0};

    add_referred(&places, search, debug, path);
    add_moved(&places, search, path);
    return first_accepted(&places, is_split_file, &(struct split_match){accept, context});
}
