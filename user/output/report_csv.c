#include "output/csv.h"
#include "output/key_fields.h"
#include "output/report.h"
#include "util/decimal.h"

/* The headings, if there is no `row`. */
static void write_keys(struct csv *csv, const struct report *report, const struct row *row)
{
    struct key_fields fields;

    key_fields__fill(&fields, report, row);
    for (const struct key_field *field = fields.items; field < fields.items + fields.count;
         field++) {
        if (!row)
            csv__text(csv, field->name);
        else if (field->type == FIELD_NUMBER)
            csv__u64(csv, field->number);
        else if (field->type == FIELD_ADDRESS)
            csv__text(csv, address__hex(field->number).text);
        else
            csv__text(csv, field->text ? field->text : "");
    }
}

/* Writes "PREFIX.NAME" for each of `names`, which ends with NULL. */
static void write_headings(struct csv *csv, const char *prefix, const char *const *names)
{
    for (; *names; names++) {
        char *heading = xasprintf("%s.%s", prefix, *names);

        csv__text(csv, heading);
        free(heading);
    }
}

static void write_sample_headings(struct csv *csv, const struct report *report)
{
    static const char *const own[] = {"samples", "total", "max", "peak", "value", "percent", NULL};
    static const char *const children[] = {"children.samples", "children.total", "children.percent",
                                           NULL};
    const struct profile *profile = report->profile;

    write_keys(csv, report, NULL);
    vec_for_each (event, &report->columns) {
        const char *name = event__name(profile, *event);

        write_headings(csv, name, own);
        if (report->rows->query.children)
            write_headings(csv, name, children);
    }
    vec_for_each (ratio, &report->ratios)
        csv__text(csv, ratio->name);
    csv__end_record(csv);
}

static void write_sample_row(struct csv *csv, const struct report *report, const struct row *row)
{
    const struct rows *rows = report->rows;
    const struct tally *tallies = rows__tallies(rows, row);

    write_keys(csv, report, row);
    vec_for_each (event, &report->columns) {
        csv__u64(csv, tallies[*event].samples);
        csv__u64(csv, tallies[*event].total);
        csv__u64(csv, tallies[*event].max);
        csv__u64(csv, tallies[*event].peak);
        csv__u64(csv, rows__value(rows, row, *event));
        csv__double(csv, rows__percent(rows, row, *event));
        if (!rows->query.children)
            continue;
        csv__u64(csv, rows__children(rows, row)[*event].samples);
        csv__u64(csv, rows__children(rows, row)[*event].total);
        csv__double(csv, rows__children_percent(rows, row, *event));
    }
    vec_for_each (ratio, &report->ratios) {
        double value;

        if (ratio__value(ratio, tallies, &value))
            csv__double(csv, value);
        else
            csv__text(csv, "");
    }
    csv__end_record(csv);
}

static void write_call_headings(struct csv *csv, const struct report *report)
{
    static const char *const times[] = {"sum", "min", "max", "mean", "stddev", NULL};
    static const char *const origin[] = {"tid", "start", NULL};

    if (report->options->tree)
        csv__text(csv, "depth");
    write_keys(csv, report, NULL);
    csv__text(csv, "count");
    write_headings(csv, "duration", times);
    write_headings(csv, "self", times);
    write_headings(csv, "longest", origin);
    write_headings(csv, "shortest", origin);
    csv__text(csv, "unwound");
    csv__text(csv, "unfinished");
    csv__end_record(csv);
}

static void write_times(struct csv *csv, const struct call_times *times, u64 count)
{
    csv__u128(csv, times->sum);
    csv__u64(csv, times->min);
    csv__u64(csv, times->max);
    csv__double(csv, call_times__mean(times, count));
    csv__double(csv, call_times__stddev(times, count));
}

static void write_call_row(struct csv *csv, const struct report *report, const struct call_row *row)
{
    const struct call_stats *stats = &row->stats;

    if (report->options->tree)
        csv__u64(csv, row->place.depth);
    write_keys(csv, report, &row->row);
    csv__u64(csv, stats->count);
    write_times(csv, &stats->duration, stats->count);
    write_times(csv, &stats->self, stats->count);
    csv__u64(csv, stats->longest.tid);
    csv__u64(csv, stats->longest.start);
    csv__u64(csv, stats->shortest.tid);
    csv__u64(csv, stats->shortest.start);
    csv__u64(csv, stats->unwound);
    csv__u64(csv, stats->unfinished);
    csv__end_record(csv);
}

void report__write_csv(const struct report *report, FILE *out)
{
    struct csv csv = {.out = out};

    if (report->rows) {
        write_sample_headings(&csv, report);
        for (size_t i = 0; i < report->rows->count && !ferror(out); i++) {
            rows__prefetch(report->rows, i);
            write_sample_row(&csv, report, &report->rows->items[i]);
        }
    } else {
        write_call_headings(&csv, report);
        vec_for_each (row, report->options->tree ? &report->call_tree : &report->call_table)
            write_call_row(&csv, report, row);
    }
}
