#include "output/table.h"

#include <math.h>
#include <string.h>

#include "util/decimal.h"

#define GAP 2
#define NARROWEST_TEXT 8
/* For each unit of weight. */
#define COMFORTABLE_TEXT 12
#define LEGIBLE_TEXT 4
#define LEAST_TEXT 2

struct column {
    struct table_column spec;
    char *title, *group;
    size_t wanted; /* by its widest cell */
    size_t width;
    bool hidden;
};

struct table {
    const struct terminal *terminal;
    VEC(struct column) columns;
    size_t longest_group; /* a heading that is wider than its columns is cut to this */
    bool measuring;
    size_t next;    /* the column of the next cell */
    size_t padding; /* spaces owed, and written only if something follows them */
};

struct table *table__new(const struct terminal *terminal)
{
    struct table *table = xcalloc(1, sizeof(*table));

    table->terminal = terminal;
    return table;
}

void table__free(struct table *table)
{
    if (!table)
        return;
    vec_for_each (column, &table->columns) {
        free(column->title);
        free(column->group);
    }
    vec_free(&table->columns);
    free(table);
}

void table__add_column(struct table *table, const struct table_column *column)
{
    vec_push(&table->columns,
             (struct column){.spec = *column,
                             .title = xstrdup(column->title),
                             .group = column->group ? xstrdup(column->group) : NULL,
                             .wanted = terminal__text_width(column->title)});
    vec_last(&table->columns)->spec.weight = max_u64(column->weight, 1);
}

static void put(struct table *table, enum style style, const char *text, size_t width,
                const struct table_column *spec)
{
    size_t before = spec->is_text ? 0 : width - min_u64(width, terminal__text_width(text));
    size_t used = 0;

    if (*text) {
        terminal__spaces(table->terminal, table->padding + before);
        table->padding = 0;
        used = before + terminal__write(table->terminal, style, text, width, spec->cut);
    }
    table->padding += width - used + GAP;
}

void table__cell(struct table *table, enum style style, const char *text)
{
    struct column *column = &table->columns.items[table->next++];

    if (table->measuring)
        column->wanted = max_u64(column->wanted, terminal__text_width(text));
    else if (!column->hidden)
        put(table, style, text, column->width, &column->spec);
}

void table__percent(struct table *table, double percent)
{
    u64 hundredths = (u64)(fabs(percent) * 100 + 0.5);
    char text[sizeof(struct decimal) + 8] = "-", *end = text + (percent < 0);

    /* printf's floating point would take most of the time of a long table. */
    end = stpcpy(end, decimal__of(hundredths / 100).text);
    *end++ = '.';
    *end++ = (char)('0' + hundredths / 10 % 10);
    *end++ = (char)('0' + hundredths % 10);
    *end = '%';
    table__cell(table, style__of_percent(percent), text);
}

static void end_line(struct table *table)
{
    putc_unlocked('\n', table->terminal->out);
    table->next = table->padding = 0;
}

/* The room that `count` columns take with the gaps between them. */
static size_t span_width(const struct column *columns, size_t count)
{
    size_t width = 0;

    for (size_t i = 0; i < count; i++)
        width += columns[i].hidden ? 0 : columns[i].width + GAP;
    return width ? width - GAP : 0;
}

/* Lets each text column have `share` for each unit of weight, and tells whether that fits. */
static bool fits_with(struct table *table, size_t share)
{
    vec_for_each (column, &table->columns) {
        size_t allowed = max_u64(share * column->spec.weight, NARROWEST_TEXT);

        column->width = column->spec.is_text ? min_u64(column->wanted, allowed) : column->wanted;
    }
    vec_for_each (column, &table->columns) {
        size_t below, above;

        if (!column->group)
            continue;
        below = span_width(column, column->spec.span);
        above = min_u64(terminal__text_width(column->group), table->longest_group);
        column->width += above > below ? above - below : 0;
    }
    return span_width(table->columns.items, table->columns.count) <= table->terminal->width;
}

/* Columns of one rank go together, so all events show the same figures; groups go one by one. */
static bool hide_a_rank(struct table *table, bool last_resort)
{
    unsigned rank = 0;

    vec_for_each (column, &table->columns)
        if (!column->hidden && column->spec.last_resort == last_resort)
            rank = max_u64(rank, column->spec.optional);
    for (size_t i = table->columns.count; rank && i--;) {
        struct column *column = &table->columns.items[i];

        if (column->hidden || column->spec.optional != rank ||
            column->spec.last_resort != last_resort)
            continue;
        column->hidden = true;
        if (column->group)
            break;
    }
    return rank;
}

/* Gives up figures, then the width of headings. If even that does not help, it gives up nothing. */
static bool squeeze(struct table *table)
{
    size_t longest_group = table->longest_group;

    while (!fits_with(table, LEGIBLE_TEXT) && hide_a_rank(table, true))
        continue;
    while (!fits_with(table, LEGIBLE_TEXT) && table->longest_group)
        table->longest_group--;
    if (fits_with(table, LEAST_TEXT))
        return true;
    table->longest_group = longest_group;
    vec_for_each (column, &table->columns)
        column->hidden &= !column->spec.last_resort;
    return false;
}

/* Shares are whole numbers, so they leave a few columns of the terminal over. */
static void give_out_rest(struct table *table)
{
    size_t room = table->terminal->width;
    size_t rest = room - min_u64(room, span_width(table->columns.items, table->columns.count));

    for (size_t i = table->columns.count; i--;) {
        struct column *column = &table->columns.items[i];
        size_t more = min_u64(rest, column->wanted - min_u64(column->wanted, column->width));

        column->width += column->hidden ? 0 : more;
        rest -= column->hidden ? 0 : more;
    }
}

static void choose_widths(struct table *table)
{
    size_t low = 0, high = UINT32_MAX;

    table->longest_group = table->terminal->width / 4;
    while (!fits_with(table, COMFORTABLE_TEXT) && hide_a_rank(table, false))
        continue;
    if (!squeeze(table))
        low = high = COMFORTABLE_TEXT;
    while (low < high) {
        size_t middle = low + (high - low + 1) / 2;

        if (fits_with(table, middle))
            low = middle;
        else
            high = middle - 1;
    }
    fits_with(table, low);
    give_out_rest(table);
}

static void write_headings(struct table *table)
{
    static const struct table_column heading = {.cut = CUT_MIDDLE};
    bool has_groups = false;

    for (size_t i = 0; i < table->columns.count;) {
        const struct column *column = &table->columns.items[i];
        size_t span = column->group ? column->spec.span : 1, width = span_width(column, span);

        if (width)
            put(table, STYLE_BOLD, column->group ? column->group : "", width, &heading);
        has_groups = has_groups || (width && column->group);
        i += span;
    }
    if (has_groups)
        end_line(table);
    table->padding = 0;
    vec_for_each (column, &table->columns)
        table__cell(table, STYLE_BOLD, column->title);
    end_line(table);
}

void table__write(struct table *table, size_t count, table_row_fn *give_row, void *context)
{
    table->measuring = true;
    for (size_t row = 0; row < count; row++) {
        give_row(table, row, context);
        table->next = 0;
    }
    table->measuring = false;
    choose_widths(table);
    write_headings(table);
    for (size_t row = 0; row < count && !ferror(table->terminal->out); row++) {
        give_row(table, row, context);
        end_line(table);
    }
}

bool table__is_narrowed(const struct table *table)
{
    vec_for_each (column, &table->columns)
        if (column->hidden)
            return true;
    return false;
}

bool table__is_cramped(const struct table *table)
{
    vec_for_each (column, &table->columns)
        if (column->hidden && column->spec.last_resort)
            return true;
    return false;
}
