#include "output/call_table.h"

#include <ctype.h>

#include "util/clock.h"
#include "util/format.h"

struct writer {
    const struct report *report;
    struct key_columns *keys;
    const call_row_vec *rows;
    VEC(enum statistic) statistics;
};

static bool has_statistic(const struct writer *writer, enum statistic statistic)
{
    if (statistic <= STAT_SELF || statistic == writer->report->order)
        return true;
    if (statistic__is_time(statistic))
        return false;
    vec_for_each (row, writer->rows)
        if (statistic__of(&row->stats, statistic) > 0)
            return true;
    return false;
}

static void add_statistic_column(const struct writer *writer, struct table *table,
                                 enum statistic statistic)
{
    static const unsigned optional[STAT_END] = {
        [STAT_STDDEV] = 4, [STAT_MIN] = 3, [STAT_SELF] = 2, [STAT_MEAN] = 1};
    char *title = xstrdup(statistic__name(statistic));

    title[0] = (char)toupper((u8)title[0]);
    table__add_column(table,
                      &(struct table_column){
                          .title = title,
                          .optional = statistic == writer->report->order ? 0 : optional[statistic],
                      });
    free(title);
}

static void give_origin(struct table *table, const struct call_origin *origin)
{
    time_t seconds = (time_t)(origin->start / SECOND);
    struct tm local = {0};
    char text[64];

    localtime_r(&seconds, &local);
    snprintf(text, sizeof(text), "%02d:%02d:%02d.%06u tid %u", local.tm_hour, local.tm_min,
             local.tm_sec, (unsigned)(origin->start % SECOND / 1000), origin->tid);
    table__cell(table, STYLE_DIM, origin->start ? text : "");
}

static void give_row(struct table *table, size_t index, void *context)
{
    const struct writer *writer = context;
    const struct report *report = writer->report;
    const struct call_row *row = &writer->rows->items[index];

    vec_for_each (statistic, &writer->statistics) {
        double value = statistic__of(&row->stats, *statistic);

        if (!statistic__is_time(*statistic))
            table__cell(table, STYLE_PLAIN, format__count((u64)value).text);
        else
            table__cell(table, STYLE_PLAIN, row->stats.count ? format__duration(value).text : "-");
    }
    give_origin(table, report->order == STAT_MIN ? &row->stats.shortest : &row->stats.longest);
    key_columns__give(writer->keys, table, &row->row,
                      writer->rows == &report->call_tree ? &(struct key_branch){.place = row->place}
                                                         : NULL);
}

static void write_rows(struct key_columns *keys, const call_row_vec *rows, size_t most_rows)
{
    const struct report *report = keys->report;
    struct writer writer = {.report = report, .keys = keys, .rows = rows};
    struct table *table = table__new(keys->terminal);
    bool by_extreme = report->order == STAT_MIN || report->order == STAT_MAX;

    for (enum statistic statistic = 0; statistic < STAT_END; statistic++) {
        if (has_statistic(&writer, statistic)) {
            vec_push(&writer.statistics, statistic);
            add_statistic_column(&writer, table, statistic);
        }
    }
    table__add_column(table,
                      &(struct table_column){
                          .title = report->order == STAT_MIN ? "Shortest call" : "Longest call",
                          .optional = by_extreme ? 0 : OPTIONAL_OBJECT + 1,
                      });
    key_columns__add(keys, table);
    table__write(table, min_u64(rows->count, most_rows), give_row, &writer);
    keys->was_narrow |= table__is_narrowed(table);
    table__free(table);
    vec_free(&writer.statistics);
}

static bool has_nesting(const call_row_vec *tree)
{
    vec_for_each (row, tree)
        if (row->place.depth)
            return true;
    return false;
}

void call_table__write(struct key_columns *keys, size_t most_rows)
{
    const struct report *report = keys->report;

    if (!report->options->tree) {
        write_rows(keys, &report->call_table, most_rows);
        if (most_rows != SIZE_MAX || !has_nesting(&report->call_tree))
            return;
        fputs("\nBy path:\n", keys->terminal->out);
    }
    write_rows(keys, &report->call_tree, SIZE_MAX);
}
