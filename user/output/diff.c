#include "output/diff.h"

#include <math.h>

#include "output/csv.h"
#include "output/json.h"
#include "output/table.h"
#include "util/date.h"
#include "util/text.h"

#define JSON_FORMAT 1
#define NOISE_MARK '~'

static bool is_shown(const struct diff_view *view, const struct diff_row *row)
{
    for (size_t i = 0; i < view->diff->events.count; i++) {
        struct change change = diff__change(view->diff, row, i);

        if (fmax(change.percent[BEFORE], change.percent[AFTER]) >= view->percent_limit &&
            !(view->significant && change.delta_is_noise && change.ratio_is_noise))
            return true;
    }
    return false;
}

static struct formatted format_delta(const struct change *change)
{
    struct formatted result;

    snprintf(result.text, sizeof(result.text), "%+.2f%c", change->delta,
             change->delta_is_noise ? NOISE_MARK : ' ');
    return result;
}

static struct formatted format_ratio(const struct change *change)
{
    char mark = change->ratio_is_noise ? NOISE_MARK : ' ';
    struct formatted result;

    if (isinf(change->ratio) || change->ratio == 0)
        snprintf(result.text, sizeof(result.text), "%s%c", change->ratio > 0 ? "new" : "gone",
                 mark);
    else if (change->ratio >= 10)
        snprintf(result.text, sizeof(result.text), "x%.0f%c", change->ratio, mark);
    else
        snprintf(result.text, sizeof(result.text), "%+.1f%%%c", 100 * (change->ratio - 1), mark);
    return result;
}

static enum style style_of_change(bool is_noise, bool grew)
{
    return is_noise ? STYLE_DIM : grew ? STYLE_HOT : STYLE_WARM;
}

static void line_cell(struct table *table, const struct diff_row *row)
{
    const char *file = text__base_name(row->file);
    u32 before = row->line[BEFORE], after = row->line[AFTER];
    char *text = !*file ? xstrdup("")
                 : before && after && before != after
                     ? xasprintf("%s:%u->%u", file, before, after)
                     : xasprintf("%s:%u", file, after ? after : before);

    table__cell(table, STYLE_PLAIN, text);
    free(text);
}

struct text_rows {
    const struct diff *diff;
    VEC(const struct diff_row *) shown;
};

static void give_row(struct table *table, size_t index, void *context)
{
    const struct text_rows *rows = context;
    const struct diff_row *row = rows->shown.items[index];

    for (size_t i = 0; i < rows->diff->events.count; i++) {
        struct change change = diff__change(rows->diff, row, i);

        table__percent(table, change.percent[BEFORE]);
        table__percent(table, change.percent[AFTER]);
        table__cell(table, style_of_change(change.delta_is_noise, change.delta > 0),
                    format_delta(&change).text);
        table__cell(table, style_of_change(change.ratio_is_noise, change.ratio > 1),
                    format_ratio(&change).text);
    }
    if (rows->diff->level == DIFF_BY_LINE)
        line_cell(table, row);
    if (rows->diff->level != DIFF_BY_OBJECT)
        table__cell(table, STYLE_PLAIN, row->symbol);
    table__cell(table, STYLE_DIM, text__base_name(row->object));
}

static void add_columns(const struct diff *diff, struct table *table)
{
    vec_for_each (event, &diff->events) {
        char *group = xasprintf("%s (%s)", event->name, rule__name(event->rule));

        table__add_column(table,
                          &(struct table_column){.title = "Before", .group = group, .span = 4});
        table__add_column(table, &(struct table_column){.title = "After"});
        table__add_column(table, &(struct table_column){.title = "Delta "});
        table__add_column(table, &(struct table_column){.title = "Value "});
        free(group);
    }
    if (diff->level == DIFF_BY_LINE)
        table__add_column(
            table, &(struct table_column){.title = "Line", .is_text = true, .cut = CUT_START});
    if (diff->level != DIFF_BY_OBJECT)
        table__add_column(table,
                          &(struct table_column){.title = "Symbol", .is_text = true, .weight = 2});
    table__add_column(table, &(struct table_column){.title = "Object",
                                                    .is_text = true,
                                                    .optional = diff->level != DIFF_BY_OBJECT});
}

/* Takes over `text`. */
static void write_paragraph(const struct terminal *terminal, const char *label, char *text)
{
    terminal__paragraph(terminal, STYLE_BOLD, label, text);
    free(text);
}

static void write_heading(const struct diff_view *view, const struct terminal *terminal)
{
    const struct diff *diff = view->diff;

    for (int side = 0; side < 2; side++)
        write_paragraph(terminal, side == BEFORE ? "Before: " : "After:  ",
                        xasprintf("%s, %s from %s", view->names[side],
                                  format__duration((double)diff->profiles[side]->duration).text,
                                  date__format(diff->profiles[side]->start_time).text));
    for (size_t i = 0; i < diff->events.count; i++) {
        struct change all = diff__change(diff, NULL, i);

        write_paragraph(terminal, "Event:  ",
                        xasprintf("%s, %s -> %s samples, total %s", diff->events.items[i].name,
                                  format__count(all.tally[BEFORE].samples).text,
                                  format__count(all.tally[AFTER].samples).text,
                                  format_ratio(&all).text));
    }
    terminal__warnings(terminal, &diff->warnings);
    fputc('\n', terminal->out);
}

void diff_view__write_text(const struct diff_view *view, const struct terminal *terminal)
{
    struct text_rows rows = {.diff = view->diff};
    struct table *table = table__new(terminal);

    vec_for_each (row, &view->diff->rows)
        if (is_shown(view, row))
            vec_push(&rows.shown, row);
    write_heading(view, terminal);
    add_columns(view->diff, table);
    table__write(table, rows.shown.count, give_row, &rows);
    fputc('\n', terminal->out);
    if (rows.shown.count < view->diff->rows.count)
        write_paragraph(terminal, "",
                        xasprintf("%s of %s rows are shown.", format__count(rows.shown.count).text,
                                  format__count(view->diff->rows.count).text));
    write_paragraph(terminal, "",
                    xasprintf("Delta is the change in share (%s), and Value in the amount. %c is "
                              "within sampling noise.",
                              percent_type_names[view->diff->percent_type], NOISE_MARK));
    if (view->diff->level == DIFF_BY_LINE)
        write_paragraph(terminal, "",
                        xstrdup("Lines are matched by their place in the function, so those below "
                                "an edit in it are matched wrongly."));
    table__free(table);
    vec_free(&rows.shown);
}

static void write_json_events(const struct diff *diff, struct json *json)
{
    json__begin_array(json, "events");
    for (size_t i = 0; i < diff->events.count; i++) {
        const struct diff_event *event = &diff->events.items[i];
        struct change all = diff__change(diff, NULL, i);

        json__begin_object(json, NULL);
        json__string(json, "name", event->name);
        json__string(json, "rule", rule__name(event->rule));
        for (int side = 0; side < 2; side++) {
            json__begin_object(json, diff_side_names[side]);
            json__u64(json, "samples", all.tally[side].samples);
            json__u64(json, "total", all.tally[side].total);
            json__u64(json, "lost", diff->profiles[side]->events.items[event->index[side]].lost);
            json__end_object(json);
        }
        json__double(json, "ratio", all.ratio);
        json__bool(json, "ratio_within_noise", all.ratio_is_noise);
        json__end_object(json);
    }
    json__end_array(json);
}

static void write_json_change(const struct change *change, const char *name, struct json *json)
{
    json__begin_object(json, name);
    for (int side = 0; side < 2; side++) {
        json__begin_object(json, diff_side_names[side]);
        json__u64(json, "samples", change->tally[side].samples);
        json__u64(json, "total", change->tally[side].total);
        json__u64(json, "value", change->value[side]);
        json__double(json, "percent", change->percent[side]);
        json__end_object(json);
    }
    json__double(json, "delta", change->delta);
    json__double(json, "delta_noise", change->delta_noise);
    json__bool(json, "delta_within_noise", change->delta_is_noise);
    json__double(json, "ratio", change->ratio);
    json__bool(json, "ratio_within_noise", change->ratio_is_noise);
    json__end_object(json);
}

static void write_json_row(const struct diff *diff, const struct diff_row *row, struct json *json)
{
    json__begin_object(json, NULL);
    if (diff->level != DIFF_BY_OBJECT)
        json__string(json, "symbol", row->symbol);
    json__string(json, "object", row->object);
    if (diff->level == DIFF_BY_LINE) {
        json__string(json, "file", row->file);
        json__u64(json, "before_line", row->line[BEFORE]);
        json__u64(json, "after_line", row->line[AFTER]);
    }
    json__begin_object(json, "events");
    for (size_t i = 0; i < diff->events.count; i++) {
        struct change change = diff__change(diff, row, i);

        write_json_change(&change, diff->events.items[i].name, json);
    }
    json__end_object(json);
    json__end_object(json);
}

void diff_view__write_json(const struct diff_view *view, FILE *out)
{
    struct json json = {.out = out};

    json__begin_object(&json, NULL);
    json__u64(&json, "format", JSON_FORMAT);
    json__strings(&json, "warnings", &view->diff->warnings);
    write_json_events(view->diff, &json);
    json__begin_array(&json, "rows");
    vec_for_each (row, &view->diff->rows)
        if (is_shown(view, row))
            write_json_row(view->diff, row, &json);
    json__end_array(&json);
    json__end_object(&json);
}

static void write_csv_heading(const struct diff *diff, struct csv *csv)
{
    static const char *const figures[] = {
        "before_samples",     "before_value", "before_percent", "after_samples",      "after_value",
        "after_percent",      "delta",        "delta_noise",    "delta_within_noise", "ratio",
        "ratio_within_noise",
    };

    if (diff->level != DIFF_BY_OBJECT)
        csv__text(csv, "symbol");
    csv__text(csv, "object");
    if (diff->level == DIFF_BY_LINE) {
        csv__text(csv, "file");
        csv__text(csv, "before_line");
        csv__text(csv, "after_line");
    }
    vec_for_each (event, &diff->events) {
        for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
            char *title = xasprintf("%s.%s", event->name, figures[i]);

            csv__text(csv, title);
            free(title);
        }
    }
    csv__end_record(csv);
}

static void write_csv_change(const struct change *change, struct csv *csv)
{
    for (int side = 0; side < 2; side++) {
        csv__u64(csv, change->tally[side].samples);
        csv__u64(csv, change->value[side]);
        csv__double(csv, change->percent[side]);
    }
    csv__double(csv, change->delta);
    csv__double(csv, change->delta_noise);
    csv__text(csv, change->delta_is_noise ? "true" : "false");
    if (isinf(change->ratio))
        csv__text(csv, "");
    else
        csv__double(csv, change->ratio);
    csv__text(csv, change->ratio_is_noise ? "true" : "false");
}

void diff_view__write_csv(const struct diff_view *view, FILE *out)
{
    const struct diff *diff = view->diff;
    struct csv csv = {.out = out};

    write_csv_heading(diff, &csv);
    vec_for_each (row, &diff->rows) {
        if (!is_shown(view, row))
            continue;
        if (diff->level != DIFF_BY_OBJECT)
            csv__text(&csv, row->symbol);
        csv__text(&csv, row->object);
        if (diff->level == DIFF_BY_LINE) {
            csv__text(&csv, row->file);
            csv__u64(&csv, row->line[BEFORE]);
            csv__u64(&csv, row->line[AFTER]);
        }
        for (size_t i = 0; i < diff->events.count; i++) {
            struct change change = diff__change(diff, row, i);

            write_csv_change(&change, &csv);
        }
        csv__end_record(&csv);
    }
}
