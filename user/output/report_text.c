#include <stdarg.h>

#include "output/call_table.h"
#include "output/figures_text.h"
#include "output/report.h"
#include "output/sample_table.h"
#include "util/date.h"
#include "util/format.h"
#include "util/saturate.h"

/* Writes "LABEL: TEXT", wrapped. */
PRINTF_LIKE(3, 4)
static void write_fact(const struct terminal *terminal, const char *label, const char *format, ...)
{
    char *lead = xasprintf("%s: ", label), *text;
    va_list args;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    va_end(args);
    terminal__paragraph(terminal, STYLE_BOLD, lead, text);
    free(text);
    free(lead);
}

static void write_recording(const struct profile *profile, const struct terminal *terminal)
{
    char merged[64] = "", *text;

    if (profile->recordings > 1)
        snprintf(merged, sizeof(merged), " in %s recordings",
                 format__count(profile->recordings).text);
    text = xasprintf("Recorded %s%s%s%s%s%s", format__duration((double)profile->duration).text,
                     merged, profile->start_time ? " from " : "",
                     profile->start_time ? date__format(profile->start_time).text : "",
                     profile->target ? ": " : "", profile__string(profile, profile->target));
    terminal__write(terminal, STYLE_PLAIN, text, terminal->width, CUT_END);
    putc('\n', terminal->out);
    free(text);
}

static void write_event(const struct report *report, const struct terminal *terminal, u32 index)
{
    const struct profile *profile = report->profile;
    const struct profile_event *event = &profile->events.items[index];
    const struct tally *all = &report->rows->totals[index];
    const char *name = event__name(profile, index);
    const char *stand_in = report->options->just_recorded ? event__stand_in(profile, index) : NULL;
    u64 amount = event->flags & EVENT_COUNTED ? event->count : all->total;
    struct formatted total = event__amount(profile, index, amount);

    if (event->flags & EVENT_UNSUPPORTED)
        write_fact(terminal, name, "not supported");
    else if (event->flags & EVENT_COUNTED)
        write_fact(terminal, name, "total %s, counted without samples", total.text);
    else
        write_fact(terminal, name, "%s sample%s%s%s, %s lost, total %s, rule %s",
                   format__count(all->samples).text, all->samples == 1 ? "" : "s",
                   stand_in ? " of " : "", stand_in ? stand_in : "",
                   format__count(event->lost).text, total.text, rule__name(report->rules[index]));
}

static void write_events(const struct report *report, const struct terminal *terminal)
{
    static const char *const wholes[] = {"the event's total", "the event's samples",
                                         "the function's total", "the function's samples"};
    enum percent_type type = report->rows->query.percent_type;

    vec_for_each (event, &report->events)
        write_event(report, terminal, *event);
    vec_for_each (ratio, &report->ratios) {
        double value;

        if (ratio__value(ratio, report->rows->totals, &value))
            write_fact(terminal, ratio->name, "%s, %.2f overall", ratio->meaning, value);
        else
            write_fact(terminal, ratio->name, "%s; too few samples", ratio->meaning);
    }
    if (type != PERCENT_GLOBAL_PERIOD)
        write_fact(terminal, "percent", "of %s (%s)", wholes[type], percent_type_names[type]);
}

static void write_calls(const struct report *report, const struct terminal *terminal)
{
    const struct profile *profile = report->profile;
    u64 returned = 0, unwound = 0, unfinished = 0;

    vec_for_each (call, &profile->calls) {
        returned = saturating_add(returned, call->stats.count);
        unwound = saturating_add(unwound, call->stats.unwound);
        unfinished = saturating_add(unfinished, call->stats.unfinished);
    }
    write_fact(terminal, "calls",
               "%s returned, %s unwound, %s unfinished, %s lost, total self time %s",
               format__count(returned).text, format__count(unwound).text,
               format__count(unfinished).text, format__count(profile->lost_calls).text,
               format__duration(calls__traced_time(profile)).text);
    if (profile->call_cost)
        write_fact(terminal, "cost", "tracing adds about %s to each call",
                   format__duration((double)profile->call_cost).text);
}

static void write_emptiness(const struct report *report, const struct terminal *terminal)
{
    const char *rest = "were recorded";

    if (report->filter || report->options->percent_limit > 0)
        rest = "pass the filters and the percent limit";
    else if (report->events.count < report->profile->events.count)
        rest = "are of the chosen events; leave out --event to see the others";
    fprintf(terminal->out, "No %s %s.\n", report->rows ? "samples" : "calls", rest);
}

void report__write_text(const struct report *report, const struct terminal *terminal,
                        size_t most_rows)
{
    struct key_columns keys = {.report = report, .terminal = terminal};

    write_recording(report->profile, terminal);
    (report->rows ? write_events : write_calls)(report, terminal);
    terminal__warnings(terminal, &report->warnings);
    putc('\n', terminal->out);
    if (report->rows && report->rows->count)
        sample_table__write(&keys, most_rows);
    else if (report->call_table.count)
        call_table__write(&keys, most_rows);
    else
        write_emptiness(report, terminal);
    key_columns__finish(&keys);
}
