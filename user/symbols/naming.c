#include "symbols/naming.h"

#include <unistd.h>

#include "symbols/debuginfod.h"
#include "symbols/isolate.h"
#include "symbols/naming_check.h"
#include "symbols/object_files.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define READ_TIME_LIMIT (30 * SECOND)
#define DOWNLOAD_TIME_LIMIT (60 * SECOND)
/* Each share of an object's lines decompresses the debug info anew, so shares are few and big. */
#define MIN_SHARE_ADDRESSES 1000
#define MAX_SHARES 4

/* An object to name. */
struct subject {
    struct naming_source source;
    struct addresses addresses;
    bool wants_symbols, wants_lines;
    char *downloaded;
};

enum task {
    TASK_SYMBOLS,
    TASK_LINES,
};

/* Symbols and lines are separate jobs, so bad debug info does not cost an object its names. */
struct job {
    enum task task;
    const struct subject *subject;
    size_t first, count; /* its share of the addresses */
};

struct naming {
    struct profile *profile;
    const struct naming_options *options;
    int symfs;
    VEC(struct subject) subjects;
    VEC(struct job) jobs;
    u64 download_deadline; /* these two change only in the child that downloads */
    bool download_failed;
};

static struct profile_object *object_of(const struct naming *naming, const struct subject *subject)
{
    return &naming->profile->objects.items[subject->source.object];
}

static struct object_files open_files(const struct naming *naming, const struct subject *subject)
{
    const struct naming_source *source = &subject->source;
    struct search search =
        search__for(naming->profile, source->object, naming->options, naming->symfs);

    search.reach = (struct reach){source->root, source->uid};
    search.downloaded = subject->downloaded;
    return object_files__open(&search, source->fd);
}

/* A vmlinux is too big to download unasked. After one failure the servers are left alone. */
static int run_download(void *context, size_t index, FILE *out, struct error *error)
{
    struct naming *naming = context;
    const struct subject *subject = &naming->subjects.items[index];
    const struct profile_object *object = object_of(naming, subject);
    struct object_files files;
    char *path;
    int result;

    if (!subject->wants_lines || !object->build_id || object->kind != OBJECT_FILE ||
        naming->download_failed)
        return 0;
    if (clock__monotonic() > naming->download_deadline)
        return error__set(error, ETIMEDOUT, "the downloads take too long");
    files = open_files(naming, subject);
    result = object_files__download(&files, &path, error);
    naming->download_failed = result != 0;
    fputs(path ? path : "", out);
    object_files__close(&files);
    free(path);
    return result;
}

static void download(struct naming *naming)
{
    struct isolated_batch batch = {run_download, naming, naming->subjects.count,
                                   .time_limit = DOWNLOAD_TIME_LIMIT};
    struct isolated_result *results;

    naming->download_deadline = clock__monotonic() + DOWNLOAD_TIME_LIMIT;
    results = isolate__run_batch(&batch);
    for (size_t i = 0; i < batch.count; i++) {
        if (results[i].status)
            profile__notice(naming->profile,
                            "debuginfod failed, so lines may be missing: %s; check DEBUGINFOD_URLS",
                            results[i].data);
        else if (results[i].size)
            naming->subjects.items[i].downloaded = xstrdup(results[i].data);
    }
    isolate__free_results(results, batch.count);
}

/* Borrows from the subject. */
static struct addresses share_of(const struct job *job)
{
    const struct addresses *all = &job->subject->addresses;

    return (struct addresses){{.items = all->values.items + job->first, .count = job->count},
                              {.items = all->locations.items + job->first, .count = job->count}};
}

static int run_job(void *context, size_t index, FILE *out, struct error *error)
{
    const struct naming *naming = context;
    const struct job *job = &naming->jobs.items[index];
    struct object_files files = open_files(naming, job->subject);
    struct addresses share = share_of(job);
    struct answer answer = {.out = out};

    (void)error;
    if (job->task == TASK_SYMBOLS)
        object_files__answer_symbols(&files, &share.values, &answer);
    else
        object_files__answer_lines(&files, &share.values, &answer);
    answer__finish(&answer);
    object_files__close(&files);
    return 0;
}

/* The slow jobs go first. */
static void plan_jobs(struct naming *naming, unsigned workers)
{
    vec_for_each (subject, &naming->subjects) {
        size_t count = subject->addresses.values.count;
        size_t shares =
            max_u64(min_u64(count / MIN_SHARE_ADDRESSES, min_u64(workers, MAX_SHARES)), 1);

        for (size_t i = 0; subject->wants_lines && i < shares; i++)
            vec_push(&naming->jobs, (struct job){TASK_LINES, subject, count * i / shares,
                                                 count * (i + 1) / shares - count * i / shares});
    }
    vec_for_each (subject, &naming->subjects)
        if (subject->wants_symbols)
            vec_push(&naming->jobs,
                     (struct job){TASK_SYMBOLS, subject, 0, subject->addresses.values.count});
}

static bool lacks_symbols(const struct profile *profile, const u32_vec *locations)
{
    vec_for_each (location, locations)
        if (profile->locations.items[*location].symbol == NONE)
            return true;
    return false;
}

/* Drops the advice that an earlier attempt left, now that it has been followed. */
static void withdraw_advice(struct profile *profile, const struct profile_object *object)
{
    char *prefix = xasprintf("%s: ", profile__string(profile, object->path));
    size_t kept = 0;

    vec_for_each (notice, &profile->notices) {
        const char *text = profile__string(profile, *notice);

        if (!text__starts_with(text, prefix) ||
            !(text__ends_with(text, "with --binary") || text__ends_with(text, "with --debug-dir")))
            profile->notices.items[kept++] = *notice;
    }
    profile->notices.count = kept;
    free(prefix);
}

static void take_lines(struct naming *naming, struct answer_reader *reader, const struct job *job,
                       const struct isolated_result *result)
{
    struct profile_object *object = object_of(naming, job->subject);
    struct addresses share = share_of(job);

    if (!job->first)
        object->flags |= OBJECT_HAS_LINES;
    if (result->status)
        profile__notice(naming->profile, "%s: its debug info gave no lines: %s",
                        profile__string(naming->profile, object->path), result->data);
    if (result->status || !answer_reader__apply(reader, job->subject->source.object, &share,
                                                result->data, result->size))
        object->flags &= ~OBJECT_HAS_LINES;
    if ((object->flags & OBJECT_HAS_LINES) &&
        job->first + job->count == job->subject->addresses.values.count)
        withdraw_advice(naming->profile, object);
}

/* The recording saw the file that ran, so its reason stands until a later look names something. */
static void take_symbols(struct naming *naming, struct answer_reader *reader, const struct job *job,
                         const struct isolated_result *result)
{
    struct profile_object *object = object_of(naming, job->subject);
    size_t known = naming->profile->symbols.count;
    string_id earlier = object->reason;

    if (result->status)
        object->reason = profile__intern(naming->profile, result->data);
    else
        answer_reader__apply(reader, job->subject->source.object, &job->subject->addresses,
                             result->data, result->size);
    if (earlier && naming->profile->symbols.count == known)
        object->reason = earlier;
    if (!lacks_symbols(naming->profile, &job->subject->addresses.locations))
        object->reason = 0;
}

static void run_jobs(struct naming *naming)
{
    /* Symbols alone are quick, and a second process would cost more than it saves. */
    struct isolated_batch batch = {
        run_job, naming, .workers = naming->options->no_lines ? 1 : isolate__useful_workers(),
        .time_limit = READ_TIME_LIMIT};
    struct isolated_result *results;
    struct answer_reader *reader;

    plan_jobs(naming, batch.workers);
    batch.count = naming->jobs.count;
    results = isolate__run_batch(&batch);
    reader = answer_reader__new(naming->profile);
    answer_reader__adopt_symbols(reader);
    for (size_t i = 0; i < batch.count; i++) {
        const struct job *job = &naming->jobs.items[i];

        (job->task == TASK_LINES ? take_lines : take_symbols)(naming, reader, job, &results[i]);
    }
    answer_reader__free(reader);
    isolate__free_results(results, batch.count);
    vec_free(&naming->jobs);
}

static void add_subject(struct naming *naming, const struct naming_source *source,
                        const u32_vec *locations)
{
    const struct profile_object *object = &naming->profile->objects.items[source->object];
    bool is_file = object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO;
    struct subject subject = {
        .source = *source,
        .wants_symbols = is_file && lacks_symbols(naming->profile, locations),
        .wants_lines = (is_file || (object->kind == OBJECT_KERNEL && object->build_id)) &&
                       !naming->options->no_lines && !(object->flags & OBJECT_HAS_LINES)};

    if (!locations->count || (!subject.wants_symbols && !subject.wants_lines))
        return;
    subject.addresses = addresses__of(naming->profile, locations);
    vec_push(&naming->subjects, subject);
}

static void name_sources(struct profile *profile, const struct naming_source *sources, size_t count,
                         const struct naming_options *options)
{
    struct naming naming = {profile, options, .symfs = search__open_symfs(options)};
    u32_vec *locations = xcalloc(profile->objects.count, sizeof(*locations));

    for (size_t i = 0; i < profile->locations.count; i++)
        vec_push(&locations[profile->locations.items[i].object], i);
    for (size_t i = 0; i < count; i++) {
        add_subject(&naming, &sources[i], &locations[sources[i].object]);
        vec_free(&locations[sources[i].object]);
    }
    for (size_t i = 0; i < profile->objects.count; i++)
        vec_free(&locations[i]);
    free(locations);
    if (!options->no_lines && debuginfod__wanted())
        download(&naming);
    if (naming.subjects.count)
        run_jobs(&naming);
    vec_for_each (subject, &naming.subjects) {
        addresses__clear(&subject->addresses);
        free(subject->downloaded);
    }
    vec_free(&naming.subjects);
    file__close(&naming.symfs);
}

static struct naming_source source_to_search_for(u32 object)
{
    return (struct naming_source){.object = object, .fd = -1, .root = -1, .uid = geteuid()};
}

void naming__name_recorded(struct profile *profile, const struct naming_source *sources,
                           size_t count, const struct naming_options *options)
{
    naming_check__options(profile, options);
    name_sources(profile, sources, count, options);
}

void naming__add_kernel_lines(struct profile *profile, u32 object,
                              const struct naming_options *options)
{
    struct naming_source source = source_to_search_for(object);

    name_sources(profile, &source, 1, options);
}

void naming__complete(struct profile *profile, const struct naming_options *options)
{
    struct naming_source *sources = xcalloc(profile->objects.count, sizeof(*sources));

    for (size_t i = 0; i < profile->objects.count; i++)
        sources[i] = source_to_search_for(i);
    naming__name_recorded(profile, sources, profile->objects.count, options);
    free(sources);
}

int naming__open_code(const struct profile *profile, u32 object,
                      const struct naming_options *options, int *fd, struct error *error)
{
    struct search search = search__for(profile, object, options, search__open_symfs(options));
    int result = search__code(&search);

    *fd = result < 0 ? -1 : result;
    if (result == -ESTALE)
        result = error__set(error, ESTALE,
                            "%s is not the build that was profiled (%s%s); name the right file "
                            "with --binary",
                            search.refused, *search.build_id ? "build ID " : "it has no build ID",
                            search.build_id);
    else if (result < 0)
        result = error__set(error, ENOENT, "cannot find the code of %s; name a copy with --binary",
                            search.path);
    search__clear(&search);
    file__close(&search.symfs);
    return result < 0 ? result : 0;
}

/* Writes where the DWARF is: "C" for the code itself, or "S" (in --symfs) or "P" and a path. */
static int locate_dwarf(void *context, FILE *out, struct error *error)
{
    struct search *search = context;
    struct object_files files = object_files__open(search, -1);
    const struct elf_file *debug = object_files__dwarf(&files);
    char *downloaded = NULL;
    int result = 0;

    if (debug == files.code && debug)
        fputs("C", out);
    else if (debug)
        fprintf(out, "%c%s", debug->reach.root >= 0 ? 'S' : 'P', debug->path);
    else if (search->kind == OBJECT_FILE && debuginfod__wanted() &&
             debuginfod__fetch(search->build_id, &downloaded, error) == 0)
        fprintf(out, "P%s", downloaded);
    else
        result = error__set(error, ENOENT, "none was found; name its debug file with --binary");
    free(downloaded);
    object_files__close(&files);
    return result;
}

int naming__open_debug(const struct profile *profile, u32 object,
                       const struct naming_options *options, int *fd, struct error *error)
{
    struct search search = search__for(profile, object, options, search__open_symfs(options));
    char *place;
    size_t size;
    int result = isolate__run(locate_dwarf, &search, DOWNLOAD_TIME_LIMIT, &place, &size, error);

    *fd = -1;
    if (result) {
        result =
            error__set(error, -result, "the debug info of %s: %s", search.path, error->message);
    } else if (size < 2) {
        result = naming__open_code(profile, object, options, fd, error);
    } else {
        search.reach.root = *place == 'S' ? search.symfs : -1;
        result = reach__open(&search.reach, place + 1, 0);
        if (result < 0)
            result = error__set(error, -result, "cannot open %s: %s", place + 1, strerror(-result));
        else
            *fd = result;
    }
    free(place);
    file__close(&search.symfs);
    return result < 0 ? result : 0;
}
