#include "service/top.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "service/history.h"
#include "service/screen.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/signals.h"

#define FIRST_UPDATE (250 * MILLISECOND)

struct top {
    const struct top_options *options;
    struct collector *collector;
    struct history history;
    struct top_view *view;
    int signals, input;
    bool target_ended;
    bool is_stale; /* the history has changed since the view was given its sum */
    bool quit;
};

/* The command must neither write over the view nor take its keys. Redirections to files stay. */
static int new_collector(struct top *top, const struct collector_options *recording,
                         struct error *error)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC), saved[3], result;

    if (null < 0)
        return error__errno(error, "cannot open /dev/null");
    for (int fd = 0; fd < 3; fd++) {
        saved[fd] = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1;
        if (saved[fd] >= 0)
            dup2(null, fd);
    }
    result = collector__new(recording, &top->collector, error);
    for (int fd = 0; fd < 3; fd++) {
        if (saved[fd] >= 0)
            dup2(saved[fd], fd);
        file__close(&saved[fd]);
    }
    close(null);
    return result;
}

static int take_window(struct top *top, struct error *error)
{
    struct profile *window;
    int result = collector__take(top->collector, &window, error);

    if (!result)
        history__add(&top->history, window);
    top->is_stale = true;
    return result;
}

static int end_recording(struct top *top, struct error *error)
{
    int result;

    collector__stop(top->collector);
    result = take_window(top, error);
    top->target_ended = true;
    top_view__set_ended(top->view, collector__finish_command(top->collector));
    return result;
}

static int handle_input(struct top *top, struct error *error)
{
    char typed[1024];
    const char *next = typed;
    int result = 0;

    top->quit = signals__take(top->signals) || !screen__read(typed, sizeof(typed));
    for (int key; !top->quit && !result && (key = screen__next_key(&next)) != KEY_NONE;) {
        enum top_request request = top_view__press(top->view, key, screen__size());

        top->quit = request == TOP_QUIT;
        if (request == TOP_CLEAR) {
            result = take_window(top, error);
            history__clear(&top->history);
        }
    }
    return result;
}

static int draw(struct top *top, struct error *error)
{
    char *text;

    if (top->is_stale && !top_view__is_frozen(top->view)) {
        struct profile *sum;
        int result = history__sum(&top->history, &sum, error);

        if (!result)
            result = top_view__show(top->view, sum, error);
        if (result)
            return result;
        top->is_stale = false;
    }
    text = top_view__render(top->view, screen__size());
    screen__draw(text);
    free(text);
    return 0;
}

static int await(struct top *top, u64 deadline, enum collector_wake *wake, struct error *error)
{
    struct pollfd fds[] = {{top->signals, POLLIN, 0}, {top->input, POLLIN, 0}};
    u64 now = clock__monotonic(), wait = deadline > now ? deadline - now : 0;

    if (!top->target_ended)
        return collector__run(top->collector, deadline, wake, error);
    *wake =
        poll(fds, ARRAY_SIZE(fds), (int)(wait / MILLISECOND + 1)) ? WAKE_DESCRIPTOR : WAKE_DEADLINE;
    return 0;
}

static int loop(struct top *top, u64 duration, struct error *error)
{
    const u64 interval = top->options->interval, start = clock__monotonic();
    const u64 end = duration ? start + min_u64(duration, UINT64_MAX - start) : UINT64_MAX;
    u64 update = start + min_u64(interval, FIRST_UPDATE);
    int result = 0;

    while (!result && !top->quit && clock__monotonic() < end) {
        enum collector_wake wake;

        result = draw(top, error);
        if (!result)
            result = await(top, min_u64(update, end), &wake, error);
        if (result)
            break;
        if (wake == WAKE_TARGET_ENDED) {
            result = end_recording(top, error);
        } else if (clock__monotonic() >= update) {
            result = top->target_ended ? 0 : take_window(top, error);
            update = clock__monotonic() + interval;
        }
        if (!result)
            result = handle_input(top, error);
    }
    return result;
}

static int begin(struct top *top, const struct collector_options *recording, struct error *error)
{
    int result = screen__check(error);

    if (!result)
        result = new_collector(top, recording, error);
    if (!result)
        result = signals__open(&top->signals, error);
    if (!result)
        result = collector__watch(top->collector, top->signals, error);
    if (!result)
        result = screen__open(&top->input, error);
    if (!result)
        result = collector__watch(top->collector, top->input, error);
    return result ? result : collector__start(top->collector, error);
}

int top__run(const struct top_options *options, const struct collector_options *recording,
             u64 duration, struct error *error)
{
    char *target = target__describe(recording->target);
    struct top top = {options, .history = {options->history},
                      .view = top_view__new(&options->view, target), .signals = -1};
    int result = begin(&top, recording, error);
    bool has_started = !result;

    if (has_started)
        result = loop(&top, duration, error);
    screen__close();
    if (has_started && !top.target_ended) {
        collector__stop(top.collector);
        collector__finish_command(top.collector);
    }
    collector__free(top.collector);
    history__clear(&top.history);
    top_view__free(top.view);
    file__close(&top.signals);
    free(target);
    return result;
}
