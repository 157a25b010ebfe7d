#include "collect/calls_files.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/proc_maps.h"
#include "symbols/demangle.h"
#include "util/file.h"
#include "util/format.h"
#include "util/text.h"

#define MAX_FILES 100 /* the number of a file fits above CALLS_FILE_SHIFT */
#define NAMED_IN_NOTICES 5

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#define OWN_TRIPLE "x86_64-linux-gnu"
#else
#define OWN_MACHINE EM_AARCH64
#define OWN_TRIPLE "aarch64-linux-gnu"
#endif

#define LIBRARY_DIRECTORIES                                                                        \
    "/usr/local/lib:/lib/" OWN_TRIPLE ":/usr/lib/" OWN_TRIPLE ":/lib64:/usr/lib64:/lib:/usr/lib"

/* Adds the file at `source`, unless it is there already. The target knows it as `path`. */
static int add_file(calls_file_vec *files, const char *source, const char *path, u32 pid,
                    struct error *error)
{
    struct calls_file *file;
    struct stat info;
    char start[2];
    int fd;

    if (stat(source, &info) == 0 && !S_ISREG(info.st_mode))
        return error__set(error, EINVAL, "%s is not a regular file; name a program or a library",
                          path);
    fd = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return error__errno(error, "cannot open %s", path);
    fstat(fd, &info);
    vec_for_each (known, files)
        if (known->device == info.st_dev && known->inode == info.st_ino)
            return close(fd);
    vec_push(files, (struct calls_file){fd, xstrdup(path), pid, info.st_dev, .inode = info.st_ino});
    file = vec_last(files);
    if (files->count > MAX_FILES)
        return error__usage(error, "functions can be timed in %d files at most", MAX_FILES);
    if (pread(fd, start, sizeof(start), 0) == sizeof(start) && memcmp(start, "#!", 2) == 0)
        return error__set(error, ENOEXEC,
                          "%s is a script; give --binary with the program that has the functions",
                          path);
    if (layout__read(fd, &file->layout, error))
        return error__set(error, ENOEXEC, "cannot read %s: %s", path, error->message);
    if (file->layout.machine != OWN_MACHINE)
        return error__set(error, ENOEXEC, "cannot probe %s: it is not " OWN_TRIPLE " code", path);
    return 0;
}

static int add_path(calls_file_vec *files, const char *path, struct error *error)
{
    char *real = realpath(path, NULL);
    int result = add_file(files, path, real ? real : path, 0, error);

    free(real);
    return result;
}

static int add_program_of(calls_file_vec *files, u32 pid, struct error *error)
{
    char link[64], path[4096] = "";

    snprintf(link, sizeof(link), "/proc/%u/exe", pid);
    if (readlink(link, path, sizeof(path) - 1) < 0)
        return errno == ENOENT
                   ? error__set(error, ENOENT, "process %u runs no program of its own", pid)
                   : error__errno(error, "cannot read %s", link);
    return add_file(files, link, path, pid, error);
}

struct mapped_search {
    const char *name, *real; /* as typed, and with links resolved */
    u32 pid;
    char *source, *path;
};

/* Whether `path` is the file that was asked for, or was until it was deleted. */
static bool is_named(const char *path, const char *name)
{
    const char *tail = strchr(name, '/') ? path : text__base_name(path);

    if (!text__starts_with(tail, name))
        return false;
    tail += strlen(name);
    /* libz.so.1 is mapped as libz.so.1.2.13. */
    return !*tail || strcmp(tail, " (deleted)") == 0 ||
           (*tail == '.' && strstr(name, ".so") && !tail[strspn(tail, ".0123456789")]);
}

static void consider_mapping(void *context, const struct proc_mapping *mapping)
{
    struct mapped_search *search = context;

    if (search->source || !mapping->executable || !mapping->inode ||
        !(is_named(mapping->path, search->name) ||
          (search->real && is_named(mapping->path, search->real))))
        return;
    search->path = xstrdup(mapping->path);
    search->source = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, search->pid,
                               mapping->start, mapping->end);
    if (access(search->source, R_OK) != 0) { /* map_files takes more privilege than tracing does */
        free(search->source);
        search->source = xasprintf("/proc/%u/root%s", search->pid, mapping->path);
    }
}

/* Adds the copy that each process has mapped, which need not be the one on disk now. */
static int add_mapped(calls_file_vec *files, const char *name, const u32_vec *pids, bool *found,
                      struct error *error)
{
    char *real = realpath(name, NULL);
    int result = 0;

    for (size_t i = 0; i < pids->count && !result; i++) {
        struct mapped_search search = {name, real, pids->items[i], NULL, NULL};

        proc_maps__read(search.pid, consider_mapping, &search);
        if (search.source) {
            *found = true;
            result = add_file(files, search.source, search.path, search.pid, error);
        }
        free(search.source);
        free(search.path);
    }
    free(real);
    return result;
}

/* The path of a program or library given by its bare name, which the caller frees; or NULL. */
static char *search_directories(const char *name)
{
    const char *libraries = getenv("LD_LIBRARY_PATH"), *programs = getenv("PATH");
    char *list = xasprintf("%s:" LIBRARY_DIRECTORIES ":%s", libraries ? libraries : "",
                           programs ? programs : "");
    char *rest = list, *path = NULL;
    struct stat info;

    for (char *directory; !path && (directory = strsep(&rest, ":"));) {
        path = xasprintf("%s/%s", directory, name);
        if (!*directory || stat(path, &info) != 0 || !S_ISREG(info.st_mode)) {
            free(path);
            path = NULL;
        }
    }
    free(list);
    return path;
}

static int add_binary(calls_file_vec *files, const char *name, const u32_vec *pids,
                      struct error *error)
{
    bool found = false;
    int result = add_mapped(files, name, pids, &found, error);
    char *path;

    if (result || found)
        return result;
    if (strchr(name, '/') || access(name, F_OK) == 0)
        return add_path(files, name, error);
    path = search_directories(name);
    result = path ? add_path(files, path, error)
                  : error__set(error, ENOENT, "cannot find %s; give --binary its path", name);
    free(path);
    return result;
}

static int open_files(const struct tracer_options *options, const char *program,
                      const u32_vec *pids, calls_file_vec *files, struct error *error)
{
    int result = 0;

    for (size_t i = 0; i < options->binaries.count && !result; i++)
        result = add_binary(files, options->binaries.items[i], pids, error);
    if (options->binaries.count)
        return result;
    if (program)
        return add_path(files, program, error);
    if (!pids->count)
        return error__usage(error, "-a needs --binary, with the file that has the functions");
    for (size_t i = 0; i < pids->count && !result; i++)
        result = add_program_of(files, pids->items[i], error);
    return result;
}

static int explain_no_match(const calls_file_vec *files, const char *glob, size_t index,
                            struct error *error)
{
    bool hinted = false;
    int result;

    vec_for_each (file, files)
        if (file->plan.globs.items[index].inlined)
            return error__set(error, ENOENT,
                              "%.300s exists only inlined in %s, so there is no call to time; "
                              "mark it noinline, or time a function that calls it",
                              file->plan.globs.items[index].inlined, file->path);
    vec_for_each (file, files)
        if (file->plan.globs.items[index].imported)
            return error__set(error, ENOENT,
                              "%.300s is not in %s, which takes it from a library; "
                              "name that library with --binary",
                              file->plan.globs.items[index].imported, file->path);
    result = error__set(error, ENOENT, "no function matches '%.300s' in %s%s", glob,
                        files->items[0].path, files->count > 1 ? " or the other files" : "");
    for (size_t i = 0; i < files->count && !hinted; i++) {
        hinted = files->items[i].plan.globs.items[index].near;
        if (hinted)
            error__append(error, "; did you mean %s?",
                          files->items[i].plan.globs.items[index].near);
    }
    if (files->items[0].plan.stripped)
        error__append(error,
                      "\nthe file is stripped: install its debug symbols, or give --debug-dir");
    else if (!hinted)
        error__append(error, "; for a function in a library, give --binary");
    return result;
}

static int check_globs(const calls_file_vec *files, const string_vec *globs, struct error *error)
{
    for (size_t i = 0; i < globs->count; i++) {
        bool matched = false;

        vec_for_each (file, files)
            matched |= file->plan.globs.items[i].matched;
        if (!matched)
            return explain_no_match(files, globs->items[i], i, error);
    }
    return 0;
}

static int explain_all_refused(const calls_file_vec *files, struct error *error)
{
    int result = error__set(error, ENOTSUP, "no matching function can be timed safely");
    unsigned named = 0;

    vec_for_each (file, files)
        vec_for_each (function, &file->plan.functions) {
            char *name = demangle(function->name);

            if (named++ < NAMED_IN_NOTICES)
                error__append(error, "\n%.150s: %s", name, function->refusal);
            free(name);
        }
    return result;
}

static int plan_file(const struct tracer_options *options, struct calls_file *file,
                     u32 max_functions, struct error *error)
{
    struct probe_request request = {
        .fd = file->fd,
        .path = file->path,
        .reach = reach__own(),
        .layout = &file->layout,
        .globs = &options->globs,
        .debug_dirs = &options->debug_dirs,
        .max_functions = max_functions,
    };
    int result;

    if (file->pid) {
        char *root = xasprintf("/proc/%u/root", file->pid);

        request.reach.root = open(root, O_PATH | O_CLOEXEC);
        request.reach.uid = proc__status_number(file->pid, "Uid");
        free(root);
    }
    result = probe_plan__make(&request, &file->plan, error);
    file__close(&request.reach.root);
    return result ? error__set(error, -result, "cannot probe %s: %s", file->path, error->message)
                  : 0;
}

int calls_files__find(const struct tracer_options *options, const char *program,
                      const u32_vec *pids, calls_file_vec *files, struct error *error)
{
    int result = open_files(options, program, pids, files, error);
    u64 matches = 0;

    if (result)
        return result;
    vec_for_each (file, files) {
        result =
            plan_file(options, file,
                      options->max_functions - min_u64(matches, options->max_functions), error);
        if (result)
            return result;
        file->first_function = matches;
        matches += file->plan.matches;
    }
    if (matches > options->max_functions)
        return error__set(error, E2BIG,
                          "%s functions match, and the limit is %" PRIu64
                          "; narrow the globs, or raise it with --max-functions",
                          format__count(matches).text, options->max_functions);
    result = check_globs(files, &options->globs, error);
    return result || calls_files__count_timed(files) ? result : explain_all_refused(files, error);
}

void calls_files__free(calls_file_vec *files)
{
    vec_for_each (file, files) {
        file__close(&file->fd);
        free(file->path);
        layout__clear(&file->layout);
        probe_plan__clear(&file->plan);
    }
    vec_free(files);
}

u32 calls_files__count_timed(const calls_file_vec *files)
{
    u32 count = 0;

    vec_for_each (file, files)
        vec_for_each (function, &file->plan.functions)
            count += !function->refusal;
    return count;
}

void calls_files__add_notices(const calls_file_vec *files, struct profile *profile)
{
    unsigned refused = 0, inlined = 0;

    vec_for_each (file, files)
        vec_for_each (function, &file->plan.functions) {
            char *name = demangle(function->name);

            if (function->refusal && refused++ < NAMED_IN_NOTICES)
                profile__notice(profile, "%s is not timed: %s", name, function->refusal);
            if (!function->refusal && function->also_inlined && inlined++ < NAMED_IN_NOTICES)
                profile__notice(
                    profile, "%s is also inlined into its callers; those calls are not seen", name);
            free(name);
        }
    if (refused > NAMED_IN_NOTICES)
        profile__notice(profile, "%u more functions cannot be timed safely",
                        refused - NAMED_IN_NOTICES);
    if (inlined > NAMED_IN_NOTICES)
        profile__notice(profile, "%u more functions are also inlined into their callers",
                        inlined - NAMED_IN_NOTICES);
}
