#include "output/sample_table.h"

#include "output/figures_text.h"

enum figure {
    FIGURE_CHILDREN,
    FIGURE_PERCENT,
    FIGURE_VALUE,
    FIGURE_TOTAL,
    FIGURE_PEAK,
    FIGURE_SAMPLES,
    FIGURE_END,
};

enum line_kind {
    LINE_BLANK,
    LINE_ROW,
    LINE_CALLER,
    LINE_CALLEE
};

struct line {
    enum line_kind kind;
    u32 index; /* of the row or branch */
};

struct writer {
    const struct report *report;
    struct key_columns *keys;
    VEC(enum figure) figures; /* that each event has */
    VEC(struct line) lines;
};

static bool has_figure(const struct report *report, enum figure figure)
{
    bool by_ip = report->keys & KEY_IP;

    switch (figure) {
    case FIGURE_CHILDREN:
        return report->rows->query.children;
    case FIGURE_VALUE: /* At one address, sum and max are the same. */
        return !by_ip && !report->options->tree;
    case FIGURE_TOTAL:
    case FIGURE_PEAK:
        return by_ip;
    default:
        return true;
    }
}

static const char *title_of(const struct report *report, enum figure figure, u32 event)
{
    static const char *const titles[] = {"Children", "Percent", NULL, "Sum", "Peak", "Samples"};

    if (figure == FIGURE_PERCENT && report->rows->query.children)
        return "Self";
    return figure == FIGURE_VALUE ? rule__title(report->rules[event]) : titles[figure];
}

static void add_event_columns(const struct writer *writer, struct table *table, u32 index)
{
    static const unsigned optional[FIGURE_END] = {[FIGURE_SAMPLES] = OPTIONAL_OBJECT + 1,
                                                  [FIGURE_PEAK] = OPTIONAL_RATIO + 1,
                                                  [FIGURE_TOTAL] = OPTIONAL_VALUE,
                                                  [FIGURE_VALUE] = OPTIONAL_VALUE};
    char *group = event__heading(writer->report->profile, index);

    vec_for_each (figure, &writer->figures)
        table__add_column(table, &(struct table_column){
                                     .title = title_of(writer->report, *figure, index),
                                     .group = figure == writer->figures.items ? group : NULL,
                                     .span = writer->figures.count,
                                     .optional = optional[*figure],
                                     .last_resort = *figure != FIGURE_SAMPLES,
                                 });
    free(group);
}

static void give_amount(const struct writer *writer, struct table *table, u32 event, u64 amount)
{
    table__cell(table, STYLE_PLAIN, event__amount(writer->report->profile, event, amount).text);
}

static void give_figure(const struct writer *writer, struct table *table, const struct row *row,
                        u32 event, enum figure figure)
{
    const struct rows *rows = writer->report->rows;
    const struct tally *tally = &rows__tallies(rows, row)[event];

    if (!(figure == FIGURE_CHILDREN ? &rows__children(rows, row)[event] : tally)->samples)
        table__cell(table, STYLE_DIM, "-");
    else if (figure == FIGURE_CHILDREN)
        table__percent(table, rows__children_percent(rows, row, event));
    else if (figure == FIGURE_PERCENT)
        table__percent(table, rows__percent(rows, row, event));
    else if (figure == FIGURE_SAMPLES)
        table__cell(table, STYLE_DIM, format__count(tally->samples).text);
    else if (figure == FIGURE_VALUE)
        give_amount(writer, table, event, rows__value(rows, row, event));
    else
        give_amount(writer, table, event, figure == FIGURE_TOTAL ? tally->total : tally->peak);
}

static void give_row(const struct writer *writer, struct table *table, const struct row *row)
{
    const struct report *report = writer->report;

    vec_for_each (event, &report->columns)
        vec_for_each (figure, &writer->figures)
            give_figure(writer, table, row, *event, *figure);
    vec_for_each (ratio, &report->ratios)
        table__cell(table, STYLE_PLAIN, ratio__text(ratio, rows__tallies(report->rows, row)).text);
    key_columns__give(writer->keys, table, row, NULL);
}

/* A branch has percentages, and the samples behind the last of them. */
static void give_branch_figures(const struct writer *writer, struct table *table, u32 index,
                                u32 event)
{
    const struct report *report = writer->report;
    const struct tally *tally = &branches__through(report->branches, index)[event];

    vec_for_each (figure, &writer->figures) {
        if (*figure == FIGURE_PERCENT && report->rows->query.children)
            tally = &branches__self(report->branches, index)[event];
        if (tally->samples && (*figure == FIGURE_CHILDREN || *figure == FIGURE_PERCENT))
            table__percent(table, tally__percent(tally, &report->rows->totals[event],
                                                 report->rows->query.percent_type));
        else if (tally->samples && *figure == FIGURE_SAMPLES)
            table__cell(table, STYLE_DIM, format__count(tally->samples).text);
        else
            table__cell(table, STYLE_PLAIN, "");
    }
}

static void give_branch(const struct writer *writer, struct table *table, const struct line *line)
{
    const struct report *report = writer->report;
    const struct branch *branch = branches__at(report->branches, line->index);

    vec_for_each (event, &report->columns)
        give_branch_figures(writer, table, line->index, *event);
    for (size_t i = 0; i < report->ratios.count; i++)
        table__cell(table, STYLE_PLAIN, "");
    key_columns__give(
        writer->keys, table, &branch->row,
        &(struct key_branch){branch->place, line->kind == LINE_CALLER, branch->inlined});
}

static void give_line(struct table *table, size_t index, void *context)
{
    const struct writer *writer = context;
    const struct line *line = &writer->lines.items[index];

    if (line->kind == LINE_ROW) {
        rows__prefetch(writer->report->rows, line->index);
        give_row(writer, table, &writer->report->rows->items[line->index]);
    } else if (line->kind != LINE_BLANK) {
        give_branch(writer, table, line);
    }
}

static void list_branches(struct writer *writer, enum line_kind kind, struct branch_range range)
{
    for (u32 i = range.start; i < range.end; i++)
        vec_push(&writer->lines, (struct line){kind, i});
}

static void list_rows(struct writer *writer, size_t count)
{
    const struct report *report = writer->report;

    for (u32 i = 0; i < count; i++) {
        if (i && vec_last(&writer->lines)->kind != LINE_ROW)
            vec_push(&writer->lines, (struct line){LINE_BLANK, 0});
        vec_push(&writer->lines, (struct line){LINE_ROW, i});
        if (report->callers)
            list_branches(writer, LINE_CALLER, report->callers[i]);
        if (report->callees)
            list_branches(writer, LINE_CALLEE, report->callees[i]);
    }
}

void sample_table__write(struct key_columns *keys, size_t most_rows)
{
    const struct report *report = keys->report;
    struct writer writer = {.report = report, .keys = keys};
    struct table *table = table__new(keys->terminal);

    for (enum figure figure = 0; figure < FIGURE_END; figure++)
        if (has_figure(report, figure))
            vec_push(&writer.figures, figure);
    vec_for_each (event, &report->columns)
        add_event_columns(&writer, table, *event);
    vec_for_each (ratio, &report->ratios)
        table__add_column(table, &(struct table_column){.title = ratio->name,
                                                        .optional = OPTIONAL_RATIO,
                                                        .last_resort = true});
    key_columns__add(keys, table);
    if (report->options->tree)
        list_branches(&writer, LINE_CALLEE, report->tree);
    else
        list_rows(&writer, min_u64(report->rows->count, most_rows));
    table__write(table, writer.lines.count, give_line, &writer);
    keys->was_narrow |= table__is_cramped(table);
    table__free(table);
    vec_free(&writer.figures);
    vec_free(&writer.lines);
}
