#include "symbols/naming_check.h"

#include <unistd.h>

#include "symbols/search.h"

static void check_directory(struct profile *profile, const char *option, const char *path)
{
    int fd = reach__directory(-1, path);

    if (fd < 0)
        profile__notice(profile, "%s %s was not used: %s", option, path, strerror(-fd));
    else
        close(fd);
}

/* The kernel may not have its build ID yet, and a debug file without one is matched by checksum. */
static bool may_match(const struct profile *profile, const struct naming_options *options, int fd,
                      const struct layout *layout)
{
    for (size_t i = 0; i < profile->objects.count; i++) {
        struct search search = search__for(profile, i, options, -1);

        if (search__is_copy(&search, layout) ||
            (search.kind == OBJECT_KERNEL && !*search.build_id &&
             (s64)layout->segments.items[0].address < 0))
            return true;
    }
    return !*layout->build_id && !layout__holds_code(fd);
}

static void check_binary(struct profile *profile, const struct naming_options *options,
                         const char *path)
{
    struct reach reach = reach__own();
    int fd = reach__open(&reach, path, 0);
    struct layout layout;
    struct error error;

    if (fd < 0) {
        profile__notice(profile, "--binary %s was not used: %s", path,
                        fd == -ENXIO ? "it is not a regular file" : strerror(-fd));
        return;
    }
    if (layout__read(fd, &layout, &error) != 0)
        profile__notice(profile, "--binary %s was not used: %s", path, error.message);
    else if (!may_match(profile, options, fd, &layout))
        profile__notice(profile, "--binary %s was not used: no profiled file has its %s%s", path,
                        *layout.build_id ? "build ID, " : "code", layout.build_id);
    layout__clear(&layout);
    close(fd);
}

void naming_check__options(struct profile *profile, const struct naming_options *options)
{
    if (options->symfs)
        check_directory(profile, "--symfs", options->symfs);
    vec_for_each (directory, &options->debug_dirs)
        check_directory(profile, "--debug-dir", *directory);
    vec_for_each (binary, &options->binaries)
        check_binary(profile, options, *binary);
}
