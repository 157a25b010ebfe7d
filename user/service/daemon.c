#include "service/daemon.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/warnings.h"
#include "service/governor.h"
#include "service/metrics.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/format.h"
#include "util/log.h"
#include "util/outfile.h"
#include "util/signals.h"

/* Cost is measured once a window, but over no less and no more time than this. */
#define SHORTEST_STRETCH SECOND
#define LONGEST_STRETCH (10 * SECOND)

/* Totals at one instant. */
struct reading {
    u64 time, cpu_time, bpf_time, samples;
};

struct daemon {
    const struct daemon_options *options;
    struct archive *archive;
    struct collector *collector;
    int signals;

    struct governor governor;
    struct reading stretch_start;
    bool is_warm, window_was_slowed, has_warned_of_cost;

    struct metrics metrics;
    char *metrics_path;
    bool metrics_failing;
    bool has_warned_of_loss;
};

static u64 used_by(int who)
{
    struct rusage usage;

    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

/* The target's command is no part of this, since it is not waited for until the end. */
static struct reading take_reading(struct daemon *daemon)
{
    struct metrics *metrics = &daemon->metrics;

    collector__status(daemon->collector, &metrics->collector);
    metrics->cpu_time = used_by(RUSAGE_SELF) + used_by(RUSAGE_CHILDREN);
    return (struct reading){clock__monotonic(), metrics->cpu_time, metrics->collector.bpf_time,
                            metrics->collector.samples};
}

static struct spending end_stretch(struct daemon *daemon)
{
    struct reading start = daemon->stretch_start, end = take_reading(daemon);
    u64 cpu_time = end.cpu_time - start.cpu_time;
    struct spending spending = {max_u64(end.time - start.time, 1),
                                cpu_time + end.bpf_time - start.bpf_time,
                                end.samples - start.samples, sysconf(_SC_NPROCESSORS_ONLN)};

    daemon->metrics.overhead = spending__percent(&spending);
    /* At first the CPU time goes to symbols and unwind tables, once and whatever the rate. */
    if (!daemon->is_warm)
        spending.cost -= cpu_time;
    daemon->is_warm = true;
    daemon->stretch_start = end;
    return spending;
}

static int govern(struct daemon *daemon, struct error *error)
{
    struct governor *governor = &daemon->governor;
    struct spending spending = end_stretch(daemon);
    double percent = spending__percent(&spending);
    u32 before = governor->divisor;

    governor__update(governor, &spending);
    if (governor->divisor == before) {
        if (governor->budget > 0 && percent > governor->budget && !daemon->has_warned_of_cost) {
            log__warning("the cost, %.2g%% of the CPUs, is over --max-overhead, and fewer samples "
                         "would not lower it; try a longer --interval or a narrower target",
                         percent);
            daemon->has_warned_of_cost = true;
        }
        return 0;
    }
    if (governor->divisor == 1)
        log__info("the cost is %.2g%% of the CPUs; sampling at the full rate again", percent);
    else
        log__info("the cost is %.2g%% of the CPUs, and --max-overhead is %g%%; %s the rate to 1/%u",
                  percent, governor->budget, governor->divisor > before ? "lowering" : "raising",
                  governor->divisor);
    daemon->window_was_slowed = true;
    return collector__slow_down(daemon->collector, governor->divisor, error);
}

static int write_metrics(struct daemon *daemon, struct error *error)
{
    struct metrics *metrics = &daemon->metrics;
    struct outfile *file;
    int result;

    take_reading(daemon);
    metrics->archive = archive__status(daemon->archive);
    metrics->divisor = daemon->governor.divisor;
    metrics__measure_process(metrics);
    result = outfile__start(daemon->metrics_path, 0644, &file, error);
    if (result)
        return result;
    metrics__write(metrics, outfile__stream(file));
    result = outfile__commit(file, error);
    outfile__free(file);
    return result;
}

static void publish_metrics(struct daemon *daemon)
{
    struct error error;
    bool failed = write_metrics(daemon, &error) != 0;

    if (failed && !daemon->metrics_failing)
        log__warning("the metrics are out of date: %s", error.message);
    daemon->metrics_failing = failed;
}

/* Says so once; after that the metrics and each window tell. */
static void warn_of_loss(struct daemon *daemon, const struct profile *window)
{
    string_vec warnings = {0};
    bool has_loss = window->lost_side_band;

    vec_for_each (event, &window->events)
        has_loss = has_loss || event->lost || event->throttles;
    if (!has_loss || daemon->has_warned_of_loss)
        return;
    daemon->has_warned_of_loss = true;
    warnings__list(window, &warnings);
    vec_for_each (warning, &warnings)
        log__warning("%s", *warning);
    log__info("further losses are counted in %s", daemon->metrics_path);
    string_vec__free(&warnings);
}

static int rotate(struct daemon *daemon, struct error *error)
{
    struct profile *window;
    int result = collector__take(daemon->collector, &window, error);

    if (result)
        return result;
    if (daemon->window_was_slowed)
        profile__notice(window, "--max-overhead lowered the sampling rate: there are fewer "
                                "samples, and each weighs more");
    daemon->window_was_slowed = daemon->governor.divisor > 1;
    archive__add(daemon->archive, window);
    metrics__add_window(&daemon->metrics, window);
    warn_of_loss(daemon, window);
    profile__free(window);
    /* Nothing more is needed until the next window, so hand the memory back. */
    malloc_trim(0);
    return 0;
}

/* The first of `due`, `due + step`... that is still to come. */
static u64 next_due(u64 due, u64 step)
{
    u64 now = clock__monotonic();

    return due > now ? due : due + ((now - due) / step + 1) * step;
}

/* Returns with the last window still open. */
static int record(struct daemon *daemon, u64 duration, struct error *error)
{
    const u64 interval = daemon->options->interval, start = daemon->stretch_start.time;
    const u64 stretch = min_u64(max_u64(interval, SHORTEST_STRETCH), LONGEST_STRETCH);
    const u64 end = duration ? start + min_u64(duration, UINT64_MAX - start) : UINT64_MAX;
    u64 window_end = start + interval, stretch_end = start + stretch;

    for (;;) {
        u64 deadline = min_u64(end, min_u64(window_end, stretch_end));
        bool ends_window = deadline == window_end;
        enum collector_wake wake;
        int result = collector__run(daemon->collector, deadline, &wake, error);

        if (result || wake != WAKE_DEADLINE || deadline == end)
            return result;
        if (ends_window) {
            result = rotate(daemon, error);
            window_end = next_due(window_end, interval);
        }
        if (!result && deadline == stretch_end) {
            result = govern(daemon, error);
            stretch_end = next_due(stretch_end, stretch);
        }
        if (result)
            return result;
        if (ends_window)
            publish_metrics(daemon);
    }
}

static int begin(struct daemon *daemon, const struct collector_options *recording,
                 struct error *error)
{
    const struct daemon_options *options = daemon->options;
    int result = archive__open(&options->archive, &daemon->archive, error);
    char *target;

    if (!result)
        result = collector__new(recording, &daemon->collector, error);
    if (!result)
        result = signals__open(&daemon->signals, error);
    if (!result)
        result = collector__watch(daemon->collector, daemon->signals, error);
    if (result)
        return result;
    daemon->metrics.start_time = clock__wall();
    result = write_metrics(daemon, error);
    if (result && result != -ENOSPC && result != -EDQUOT) {
        error__append(error, "; choose another place with --metrics");
        return result;
    }
    result = collector__start(daemon->collector, error);
    if (result)
        return result;
    daemon->stretch_start = take_reading(daemon);
    target = target__describe(recording->target);
    log__info("recording %s into %s, a window every %s", target, options->archive.directory,
              format__duration((double)options->interval).text);
    free(target);
    return 0;
}

/* Saves the open window, even after the failure `result`, which is then the one returned. */
static int finish(struct daemon *daemon, int result, struct error *error)
{
    struct archive_status status;
    struct error later;
    int last, command_status;

    collector__stop(daemon->collector);
    last = rotate(daemon, result ? &later : error);
    publish_metrics(daemon);
    command_status = collector__finish_command(daemon->collector);
    if (command_status)
        log__info("the command ended with status %d", command_status);
    if (result || last)
        return result ? result : last;
    status = archive__status(daemon->archive);
    if (status.waiting)
        return error__set(error, EIO, "stopped while %s could not be written; windows lost: %s",
                          daemon->options->archive.directory,
                          format__count(status.waiting + status.lost).text);
    log__info("stopped; windows saved: %s", format__count(status.saved).text);
    return 0;
}

int daemon__run(const struct daemon_options *options, const struct collector_options *recording,
                u64 duration, struct error *error)
{
    struct daemon daemon = {
        .options = options,
        .signals = -1,
        .governor = {.budget = options->max_overhead, .divisor = 1},
        .metrics_path = options->metrics
                            ? xstrdup(options->metrics)
                            : xasprintf("%s/" DAEMON_METRICS_NAME, options->archive.directory),
    };
    int result = begin(&daemon, recording, error);

    if (!result)
        result = finish(&daemon, record(&daemon, duration, error), error);
    collector__free(daemon.collector);
    archive__free(daemon.archive);
    metrics__clear(&daemon.metrics);
    file__close(&daemon.signals);
    free(daemon.metrics_path);
    return result;
}
