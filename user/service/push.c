#include "service/push.h"

#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "export/pprof.h"
#include "profile/file.h"
#include "profile/windows.h"
#include "service/ledger.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"
#include "util/log.h"
#include "util/outfile.h"
#include "util/signals.h"

/* For file systems that announce no change. */
#define RESCAN_MILLISECONDS 90000
#define MISSING_MILLISECONDS 1000
/* With `once`, this many windows in a row without success mean that the server is down. */
#define PATIENCE 3

/* What became of the windows in one look at the directory. */
struct pass {
    u64 sent, refused, postponed, unreadable, too_old;
    u64 postponed_in_a_row;
    struct error first_unreadable;
    bool stopped, no_directory;
};

struct push {
    const struct push_options *options;
    struct part_limits limits;
    label_set labels;
    struct sender *sender;
    struct ledger *ledger;
    int signals, changes;
};

static int encode(const struct push *push, const struct profile *profile,
                  const struct part_limits *limits, pprof_part_vec *parts, struct error *error)
{
    size_t count = profile->processes.count;
    label_set *owned = xcalloc(count, sizeof(*owned));
    pprof_label_vec *labels = xcalloc(count, sizeof(*labels));
    const struct pprof_options options = {.process_labels = labels,
                                          .for_servers = true,
                                          .max_samples = limits->samples,
                                          .max_bytes = limits->bytes};
    int result;

    for (size_t i = 0; i < count; i++) {
        label_set__add_cgroup(
            &owned[i], profile__string(profile, profile->processes.items[i].cgroup), &push->labels);
        vec_for_each (label, &owned[i])
            vec_push(&labels[i], (struct pprof_label){label->name, label->value});
    }
    result = pprof__encode(profile, &options, parts, error);
    for (size_t i = 0; i < count; i++) {
        vec_free(&labels[i]);
        label_set__clear(&owned[i]);
    }
    free(labels);
    free(owned);
    return result;
}

/* Returns an `enum delivery` or a negative errno. */
static int send_part(struct push *push, const struct profile *profile, const pprof_part_vec *parts,
                     size_t index, struct error *error)
{
    enum backend_kind backend = push->options->sender.backend;
    label_set labels = {0};
    char *body;
    int result;

    label_set__add(&labels, "__name__", backend__get(backend)->series_name);
    vec_for_each (label, &push->labels)
        label_set__add(&labels, label->name, label->value);
    label_set__add(&labels, "host", profile__string(profile, profile->host));
    label_set__add(&labels, "service_name", "profagg");
    /* A server may take profiles with the same labels and time for copies of one. */
    if (index)
        label_set__add(&labels, PART_LABEL, format__count(index + 1).text);
    body = backend__request(backend, &labels, parts->items[index].data, parts->items[index].size);
    result = sender__deliver(push->sender, body, error);
    free(body);
    label_set__clear(&labels);
    return result;
}

/* Goes on from where `progress` stands, and returns the worst `enum delivery` or an errno. */
static int send_parts(struct push *push, const char *name, const struct profile *profile,
                      const pprof_part_vec *parts, struct progress progress, struct error *error)
{
    int worst = DELIVERY_ACCEPTED;

    while (!progress.finished) {
        int result = progress.parts < parts->count
                         ? send_part(push, profile, parts, progress.parts, error)
                         : DELIVERY_ACCEPTED;

        if (result == DELIVERY_REFUSED) {
            log__warning("part %" PRIu64 " of %zu of %s is dropped: %s", progress.parts + 1,
                         parts->count, name, error->message);
            worst = result;
        } else if (result != DELIVERY_ACCEPTED) {
            return result;
        }
        progress.finished = ++progress.parts >= parts->count;
        result = ledger__set(push->ledger, name, &progress, error);
        if (result)
            return result;
    }
    return worst;
}

static void count_delivery(struct pass *pass, enum delivery delivery)
{
    pass->sent += delivery == DELIVERY_ACCEPTED;
    pass->refused += delivery == DELIVERY_REFUSED;
    pass->postponed += delivery == DELIVERY_POSTPONED;
    pass->postponed_in_a_row = delivery == DELIVERY_POSTPONED ? pass->postponed_in_a_row + 1 : 0;
    pass->stopped = delivery == DELIVERY_STOPPED;
}

/* Such a window is tried again in the next pass, unless retention has just removed it. */
static void count_unreadable(struct pass *pass, int result, const struct error *error)
{
    if (result == -ENOENT || pass->unreadable++)
        return;
    pass->first_unreadable = *error;
    if (result == -EACCES)
        error__append(&pass->first_unreadable,
                      "; give the daemon --group with one of this user's groups");
    else if (result == -E2BIG)
        error__append(&pass->first_unreadable, "; raise --max-size");
}

static int send_window(struct push *push, const char *name, struct pass *pass, struct error *error)
{
    struct progress progress = ledger__get(push->ledger, name);
    char *path = xasprintf("%s/%s", push->options->directory, name);
    struct profile *profile;
    pprof_part_vec parts = {0};
    int result = profile_file__read(path, &profile, error);

    if (!progress.parts)
        progress.limits = push->limits;
    if (!result)
        result = encode(push, profile, &progress.limits, &parts, error);
    if (result) {
        count_unreadable(pass, result, error);
        result = 0;
    } else if ((result = send_parts(push, name, profile, &parts, progress, error)) >= 0) {
        if (result == DELIVERY_POSTPONED)
            log__warning("%s is kept for later: %s", name, error->message);
        count_delivery(pass, result);
        result = 0;
    }
    pprof_part_vec__free(&parts);
    profile__free(profile);
    free(path);
    return result;
}

static int make_pass(struct push *push, struct pass *pass, struct error *error)
{
    const struct push_options *options = push->options;
    struct keyset *present = keyset__new(0);
    window_file_vec windows = {0};
    int result = windows__list(options->directory, &windows, error);

    pass->no_directory = result == -ENOENT;
    vec_for_each (window, &windows) {
        u64 now = clock__wall();

        keyset__add(present, window->name, NULL);
        if (result || pass->stopped || ledger__get(push->ledger, window->name).finished)
            continue;
        if (options->max_age && now > window->end && now - window->end > options->max_age)
            pass->too_old++;
        else if (options->once && pass->postponed_in_a_row >= PATIENCE)
            pass->postponed++;
        else
            result = send_window(push, window->name, pass, error);
    }
    if (!result)
        result = ledger__prune(push->ledger, present, error);
    keyset__free(present);
    vec_free(&windows);
    return result;
}

static void log_pass(const struct push *push, const struct pass *pass)
{
    log__info("windows sent to %s: %s", sender__url(push->sender), format__count(pass->sent).text);
    if (pass->too_old)
        log__info("windows older than --max-age: %s", format__count(pass->too_old).text);
}

static int push_once(struct push *push, struct error *error)
{
    struct pass pass = {0};
    int result = make_pass(push, &pass, error);

    if (result)
        return result;
    log_pass(push, &pass);
    if (pass.unreadable)
        log__warning("%s", pass.first_unreadable.message);
    if (pass.stopped)
        return error__set(error, EINTR, "interrupted; run push again to send the rest");
    if (pass.refused || pass.postponed || pass.unreadable)
        return error__set(error, EIO,
                          "not every window was sent: %" PRIu64 " refused, %" PRIu64
                          " unreadable, %" PRIu64 " kept for the next run",
                          pass.refused, pass.unreadable, pass.postponed);
    return 0;
}

/* Takes the pending events. One without a name is about the watch itself, such as an overflow. */
static bool may_have_new_window(int changes)
{
    _Alignas(struct inotify_event) char buffer[4096];
    const struct inotify_event *event;
    struct window_file window;
    bool found = false;

    for (ssize_t size; (size = read(changes, buffer, sizeof(buffer))) > 0;) {
        for (char *next = buffer; next < buffer + size; next += sizeof(*event) + event->len) {
            event = (const struct inotify_event *)next;
            found = found || !event->len || window_file__parse(event->name, &window);
        }
    }
    return found;
}

/* Returns false if asked to stop. */
static bool await_change(const struct push *push, int milliseconds)
{
    struct pollfd fds[] = {{push->signals, POLLIN, 0}, {push->changes, POLLIN, 0}};

    malloc_trim(0);
    while (poll(fds, ARRAY_SIZE(fds), milliseconds) > 0 && !fds[0].revents &&
           !may_have_new_window(push->changes))
        continue;
    return !fds[0].revents;
}

/* The daemon makes its directory again if someone removes it. Returns false if asked to stop. */
static bool await_directory(const struct push *push)
{
    log__warning("%s is gone; waiting for it to come back", push->options->directory);
    while (access(push->options->directory, F_OK) != 0)
        if (!await_change(push, MISSING_MILLISECONDS))
            return false;
    return true;
}

static int follow(struct push *push, struct error *error)
{
    struct pass pass = {0};
    bool should_log = true;

    push->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    do {
        u64 unreadable = pass.unreadable;
        int result;

        /* Asked for each time, in case the directory has been made anew. */
        inotify_add_watch(push->changes, push->options->directory,
                          IN_CREATE | IN_MOVED_TO | IN_MOVE_SELF);
        pass = (struct pass){0};
        result = make_pass(push, &pass, error);
        if (pass.no_directory)
            continue;
        if (result)
            return result;
        if (pass.unreadable > unreadable)
            log__warning("unreadable windows: %s; %s", format__count(pass.unreadable).text,
                         pass.first_unreadable.message);
        if (should_log && !pass.postponed)
            log_pass(push, &pass);
        should_log = pass.postponed;
    } while (pass.no_directory ? await_directory(push)
                               : await_change(push, pass.postponed ? 0 : RESCAN_MILLISECONDS));
    return 0;
}

/* Each pair of a directory and a destination has a file of its own. */
static char *default_state_name(const struct push *push)
{
    const char *tenant = push->options->sender.credentials.tenant;
    char *directory = realpath(push->options->directory, NULL);
    char *key = xasprintf("%s\n%s\n%s", directory ? directory : push->options->directory,
                          sender__url(push->sender), tenant ? tenant : "");
    char *name = xasprintf("push-%016" PRIx64, (u64)XXH3_64bits(key, strlen(key)));

    free(key);
    free(directory);
    return name;
}

static int open_default_ledger(struct push *push, struct error *error)
{
    const char *base = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *parent, *name, *path;
    int result;

    if (base && *base == '/')
        parent = xasprintf("%s/profagg", base);
    else if (home && *home == '/')
        parent = xasprintf("%s/.local/state/profagg", home);
    else
        return error__usage(error, "HOME is not set; say where to note what is sent with --state");
    name = default_state_name(push);
    path = xasprintf("%s/%s", parent, name);
    result = outfile__make_directory(parent, 0700, error);
    if (result)
        error__append(error, "; say where to note what is sent with --state");
    else
        result = ledger__open(path, &push->ledger, error);
    free(path);
    free(name);
    free(parent);
    return result;
}

static int open_ledger(struct push *push, struct error *error)
{
    const struct push_options *options = push->options;

    if (access(options->directory, R_OK) != 0)
        return error__errno(error, "cannot read the directory %s", options->directory);
    return options->state ? ledger__open(options->state, &push->ledger, error)
                          : open_default_ledger(push, error);
}

int push__run(const struct push_options *options, struct error *error)
{
    struct push push = {options, backend__get(options->sender.backend)->limits, .signals = -1,
                        .changes = -1};
    int result = label_set__parse(&push.labels, &options->labels, error);

    if (options->limits.samples)
        push.limits.samples = options->limits.samples;
    if (options->limits.bytes)
        push.limits.bytes = options->limits.bytes;
    if (!result)
        result = signals__open(&push.signals, error);
    if (!result)
        result = sender__new(&options->sender, push.signals, &push.sender, error);
    if (!result)
        result = open_ledger(&push, error);
    if (!result)
        result = options->once ? push_once(&push, error) : follow(&push, error);
    ledger__free(push.ledger);
    sender__free(push.sender);
    label_set__clear(&push.labels);
    file__close(&push.signals);
    file__close(&push.changes);
    return result;
}
