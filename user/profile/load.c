#include "profile/load.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/file.h"
#include "profile/merge.h"
#include "profile/windows.h"
#include "util/date.h"
#include "util/text.h"

/* Files that the reader should hear about: how many, and one of them. */
struct oddity {
    size_t count;
    char *example;
};

struct loader {
    const struct load_request *request;
    struct error *error;
    struct profile *first; /* held back, since a lone profile needs no merging */
    struct merger *merger; /* from the second profile on */
    struct keyset *files;  /* the file_id of each that was read */
    struct keyset *starts; /* see starts_with_another() */
    u64 earliest, latest;  /* of the profiles outside the period; `latest` is 0 if there are none */
    struct oddity repeated, overlapping, foreign, beside_windows, vanished;
};

struct file_id {
    u64 device, inode;
};

static void note(struct oddity *oddity, const char *path)
{
    if (!oddity->count++)
        oddity->example = xstrdup(path);
}

static void tell(struct profile *profile, const struct oddity *oddity, const char *what)
{
    if (oddity->count == 1)
        profile__notice(profile, "%s: %s", what, oddity->example);
    else if (oddity->count)
        profile__notice(profile, "%s: %s and %zu more", what, oddity->example, oddity->count - 1);
}

static bool identify(const char *path, struct file_id *id)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *id = (struct file_id){status.st_dev, status.st_ino};
    return true;
}

static bool is_in_period(struct loader *loader, u64 start, u64 end)
{
    if (start < loader->request->until &&
        (end > loader->request->since || start >= loader->request->since))
        return true;
    loader->earliest = min_u64(loader->earliest, start);
    loader->latest = max_u64(loader->latest, max_u64(end, 1));
    return false;
}

/*
 * A copy of a profile, and a sum that begins with it, start in the same nanosecond as it does. Two
 * hosts may do so by chance, but a sum of several hosts names none.
 */
static bool starts_with_another(struct loader *loader, const struct profile *profile)
{
    char *on_any = xasprintf("%" PRIu64, profile->start_time), *on_none = xasprintf("%s ", on_any);
    char *on_this = xasprintf("%s%s", on_none, profile__string(profile, profile->host));
    bool is_known = keyset__find(loader->starts, on_this) != NONE ||
                    keyset__find(loader->starts, profile->host ? on_none : on_any) != NONE;

    keyset__add(loader->starts, on_any, NULL);
    keyset__add(loader->starts, on_this, NULL);
    free(on_any);
    free(on_none);
    free(on_this);
    return is_known && profile->start_time;
}

/* Takes over `profile`. */
static int add_profile(struct loader *loader, const char *path, struct profile *profile)
{
    struct file_id id;
    bool is_new = true;
    int result = 0;

    if (identify(path, &id))
        keyset__add(loader->files, &id, &is_new);
    if (!is_new)
        note(&loader->repeated, path);
    else if (starts_with_another(loader, profile))
        note(&loader->overlapping, path);
    if (!loader->first && !loader->merger) {
        loader->first = profile;
        return 0;
    }
    if (!loader->merger) {
        loader->merger = merger__new();
        result = merger__add(loader->merger, loader->first, loader->error);
        profile__free(loader->first);
        loader->first = NULL;
    }
    if (!result)
        result = merger__add(loader->merger, profile, loader->error);
    profile__free(profile);
    return result ? error__set(loader->error, -result, "cannot merge %s: %s; read it separately",
                               path, loader->error->message)
                  : 0;
}

static int load_file(struct loader *loader, const char *path)
{
    struct profile *profile;
    int result = profile_file__read(path, &profile, loader->error);

    if (result)
        return result;
    if (is_in_period(loader, profile->start_time, profile->end_time))
        return add_profile(loader, path, profile);
    profile__free(profile);
    return 0;
}

static char *path_in(const char *directory, const char *name)
{
    return xasprintf("%s%s%s", directory, text__ends_with(directory, "/") ? "" : "/", name);
}

static int load_window(struct loader *loader, const char *directory,
                       const struct window_file *window)
{
    char *path = path_in(directory, window->name);
    struct profile *profile;
    int result = profile_file__read(path, &profile, loader->error);

    if (!result) {
        result = add_profile(loader, path, profile);
    } else if (result == -ENOENT) {
        note(&loader->vanished, path);
        result = 0;
    }
    free(path);
    return result;
}

static bool is_output(const struct loader *loader, const struct file_id *id)
{
    struct file_id output;

    return loader->request->output && identify(loader->request->output, &output) &&
           memcmp(id, &output, sizeof(output)) == 0;
}

/* An entry of a directory that is not named as a window. */
static int load_other(struct loader *loader, const char *path, bool beside_windows)
{
    bool named_as_profile = text__ends_with(path, ".data");
    struct file_id id;
    int result;

    if (!identify(path, &id))
        return 0;
    if (beside_windows) {
        if (named_as_profile)
            note(&loader->beside_windows, path);
        return 0;
    }
    if (is_output(loader, &id))
        return error__usage(loader->error,
                            "the output, %s, is in a directory that is being read, so its samples "
                            "could be counted twice; remove it, or write somewhere else",
                            path);
    result = load_file(loader, path);
    if (result == -ENOEXEC && named_as_profile)
        note(&loader->foreign, path);
    return result == -ENOEXEC ? 0 : result;
}

static int is_other(const struct dirent *entry)
{
    struct window_file window;

    return entry->d_name[0] != '.' &&
           (entry->d_type == DT_LNK || !window_file__parse(entry->d_name, &window));
}

static int load_others(struct loader *loader, const char *directory, bool beside_windows)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_other, alphasort), result = 0;

    if (count < 0)
        return error__errno(loader->error, "cannot list %s", directory);
    for (int i = 0; i < count; i++) {
        char *path = path_in(directory, entries[i]->d_name);

        if (!result)
            result = load_other(loader, path, beside_windows);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int load_directory(struct loader *loader, const char *directory)
{
    window_file_vec windows = {0};
    int result = windows__list(directory, &windows, loader->error);

    vec_for_each (window, &windows)
        if (!result && is_in_period(loader, window->start, window->end))
            result = load_window(loader, directory, window);
    if (!result)
        result = load_others(loader, directory, windows.count > 0);
    vec_free(&windows);
    return result;
}

static int found_nothing(const struct loader *loader)
{
    const struct load_request *request = loader->request;
    const char *others = request->count > 1 ? " and the other inputs" : "";

    if (loader->latest)
        return error__set(loader->error, ENODATA,
                          "nothing in %s%s was recorded in that period; the profiles run from %s "
                          "to %s",
                          request->paths[0], others, date__format(loader->earliest).text,
                          date__format(loader->latest).text);
    return error__set(loader->error, ENODATA,
                      "there is no profile in %s%s; name a profile, or the directory that holds it",
                      request->paths[0], others);
}

static int finish(struct loader *loader, struct profile **profile)
{
    if (!loader->merger && !loader->first)
        return found_nothing(loader);
    *profile = loader->merger ? merger__finish(loader->merger) : loader->first;
    loader->first = NULL;
    tell(*profile, &loader->repeated, "read and counted more than once");
    tell(*profile, &loader->overlapping,
         "starts with the same recording as an earlier input, which is thus counted twice");
    tell(*profile, &loader->foreign, "left out as not a profagg profile");
    tell(*profile, &loader->beside_windows, "left out as not one of the daemon's windows");
    tell(*profile, &loader->vanished, "deleted before it could be read");
    return 0;
}

bool profiles__is_directory(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int profiles__load(const struct load_request *request, struct profile **profile,
                   struct error *error)
{
    struct loader loader = {.request = request,
                            .error = error,
                            .files = keyset__new(sizeof(struct file_id)),
                            .starts = keyset__new(0),
                            .earliest = UINT64_MAX};
    int result = 0;

    *profile = NULL;
    for (size_t i = 0; !result && i < request->count; i++) {
        const char *path = request->paths[i];

        if (profiles__is_directory(path))
            result = load_directory(&loader, path);
        else
            result = load_file(&loader, path);
    }
    if (!result)
        result = finish(&loader, profile);
    profile__free(loader.first);
    merger__free(loader.merger);
    keyset__free(loader.files);
    keyset__free(loader.starts);
    free(loader.repeated.example);
    free(loader.overlapping.example);
    free(loader.foreign.example);
    free(loader.beside_windows.example);
    free(loader.vanished.example);
    return result;
}
