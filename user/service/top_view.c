#include "service/top_view.h"

#include <string.h>

#include "analysis/annotate.h"
#include "analysis/labels.h"
#include "analysis/rows.h"
#include "analysis/warnings.h"
#include "output/annotation_text.h"
#include "output/figures_text.h"
#include "output/table.h"
#include "util/format.h"

#define TABLE_HEADING_LINES 2
#define TABLE_KEYS "q quit  s sort  p pause  a annotate  z zero  up/down select"
#define ANNOTATION_KEYS "q back  v view  up/down scroll"

struct top_view {
    const struct top_view_options *options;
    const char *target;
    bool paused, ended;
    int status;
    struct error complaint; /* shown until the next key */

    struct profile *profile; /* or NULL, and then the next five are empty too */
    enum rule *rules;
    u32_vec events; /* those sampled, in the order of their columns */
    struct names *names;
    struct rows *rows;
    struct labels *labels; /* of `rows` */
    size_t sorted_by;      /* an index into `events` */
    u32_vec order;         /* `events`, with that one first */
    size_t selected, first_row;

    struct annotations *annotations; /* or NULL while the table is shown */
    enum annotation_view annotation_view;
    size_t first_line;
};

/* Text in memory that is written as if to the screen. */
struct page {
    struct terminal terminal;
    char *text;
    size_t size;
};

static void page__open(struct page *page, size_t width)
{
    page->terminal = terminal__of(stdout);
    page->terminal.width = width;
    page->terminal.out = open_memstream(&page->text, &page->size);
    if (!page->terminal.out)
        out_of_memory();
}

/* The caller frees the text. */
static char *page__close(struct page *page)
{
    if (fclose(page->terminal.out) != 0)
        out_of_memory();
    return page->text;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;

    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

static const char *skip_lines(const char *text, size_t count)
{
    for (const char *end; count && (end = strchr(text, '\n')); count--)
        text = end + 1;
    return text;
}

/* Writes at most `count` lines, and returns how many. */
static size_t write_lines(FILE *out, const char *text, size_t count)
{
    fwrite(text, 1, skip_lines(text, count) - text, out);
    return min_u64(count, count_lines(text));
}

struct top_view *top_view__new(const struct top_view_options *options, const char *target)
{
    struct top_view *view = xcalloc(1, sizeof(*view));

    view->options = options;
    view->target = target;
    return view;
}

static void close_annotation(struct top_view *view)
{
    annotations__free(view->annotations);
    view->annotations = NULL;
}

static void forget_profile(struct top_view *view)
{
    close_annotation(view);
    labels__free(view->labels);
    rows__free(view->rows);
    names__free(view->names);
    free(view->rules);
    profile__free(view->profile);
    view->labels = NULL;
    view->rows = NULL;
    view->names = NULL;
    view->rules = NULL;
    view->events.count = 0;
}

void top_view__free(struct top_view *view)
{
    forget_profile(view);
    vec_free(&view->events);
    vec_free(&view->order);
    free(view);
}

bool top_view__is_frozen(const struct top_view *view)
{
    return view->paused || view->annotations;
}

void top_view__set_ended(struct top_view *view, int status)
{
    view->ended = true;
    view->status = status;
}

static size_t row_count(const struct top_view *view)
{
    return view->rows ? view->rows->count : 0;
}

static void sort_rows(struct top_view *view, size_t column)
{
    const struct row_query query = {KEY_SYMBOL, view->rules, .events = &view->order};
    size_t count = view->events.count;

    if (!count)
        return;
    view->sorted_by = column % count;
    view->order.count = 0;
    for (size_t i = 0; i < count; i++)
        vec_push(&view->order, view->events.items[(view->sorted_by + i) % count]);
    labels__free(view->labels);
    rows__free(view->rows);
    view->rows = rows__new(view->profile, &query);
    view->labels = labels__new(view->rows->functions, view->names);
}

int top_view__show(struct top_view *view, struct profile *profile, struct error *error)
{
    int result;

    forget_profile(view);
    view->profile = profile;
    if (!profile)
        return 0;
    result = rules__choose(profile, &view->options->agg, RULES_FOR_PEOPLE, &view->rules, error);
    if (result)
        return result;
    view->names = names__new(profile);
    for (u32 event = 0; event < profile->events.count; event++)
        if (event__is_sampled(profile, event))
            vec_push(&view->events, event);
    sort_rows(view, view->sorted_by);
    return 0;
}

static void open_annotation(struct top_view *view)
{
    const struct row *row;
    struct annotation_query query = {
        .rules = view->rules,
        .events = &view->order,
        .percent_type = PERCENT_LOCAL_PERIOD,
        .sources = {.naming = &view->options->naming, .directories = view->options->source_dirs}};

    if (view->selected >= row_count(view))
        return;
    row = &view->rows->items[view->selected];
    query.choice.symbol = &view->profile->locations.items[row->location].symbol;
    view->first_line = 0;
    if (*query.choice.symbol == NONE)
        (void)error__set(&view->complaint, ENOENT, "this address is in no known function");
    else if (annotate(view->profile, &query, &view->annotations, &view->complaint) == 0)
        view->complaint.message[0] = '\0';
}

/* Where a key takes a position among `count`. The caller keeps the result below that. */
static size_t move(size_t position, int key, size_t page, size_t count)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return position - min_u64(position, 1);
    case KEY_DOWN:
    case 'j':
        return position + 1;
    case KEY_PAGE_UP:
        return position - min_u64(position, page);
    case KEY_PAGE_DOWN:
        return position + page;
    case KEY_HOME:
        return 0;
    case KEY_END:
        return count;
    default:
        return position;
    }
}

static size_t at_most_last(size_t position, size_t count)
{
    return min_u64(position, count ? count - 1 : 0);
}

static void press_in_annotation(struct top_view *view, int key, size_t page)
{
    if (key == 'q' || key == 'a' || key == KEY_ESCAPE || key == KEY_LEFT)
        close_annotation(view);
    else if (key == 'v')
        view->annotation_view = (view->annotation_view + 1) % (VIEW_ASSEMBLY + 1);
    else
        view->first_line = move(view->first_line, key, page, UINT32_MAX);
}

static void press_in_table(struct top_view *view, int key, size_t page)
{
    size_t columns = view->events.count;

    if (key == 'p' || key == ' ')
        view->paused = !view->paused;
    else if (key == 'a' || key == KEY_ENTER)
        open_annotation(view);
    else if (key == 's' || key == KEY_RIGHT)
        sort_rows(view, view->sorted_by + 1);
    else if (key == KEY_LEFT)
        sort_rows(view, view->sorted_by + columns - 1);
    else if (key >= '1' && key <= '9' && (size_t)(key - '1') < columns)
        sort_rows(view, key - '1');
    else
        view->selected =
            at_most_last(move(view->selected, key, page, row_count(view)), row_count(view));
}

enum top_request top_view__press(struct top_view *view, int key, struct screen_size size)
{
    size_t page = size.rows / 2 + 1;

    view->complaint.message[0] = '\0';
    if (view->annotations) {
        press_in_annotation(view, key, page);
        return TOP_NOTHING;
    }
    if (key == 'z' && !view->ended) {
        view->paused = false;
        return TOP_CLEAR;
    }
    press_in_table(view, key, page);
    return key == 'q' ? TOP_QUIT : TOP_NOTHING;
}

static void write_line(const struct terminal *terminal, enum style style, const char *text)
{
    terminal__write(terminal, style, text, terminal->width, CUT_END);
    fputc('\n', terminal->out);
}

static void write_title(const struct top_view *view, const struct terminal *terminal)
{
    const char *paused = top_view__is_frozen(view) ? "[paused] " : "";
    char *ended = view->status ? xasprintf("[ended with status %d] ", view->status)
                               : xstrdup(view->ended ? "[ended] " : "");
    u64 samples = 0;
    char *title;

    vec_for_each (event, &view->events)
        samples += view->rows->totals[*event].samples;
    if (view->profile)
        title = xasprintf("%s%s%s samples in %s of %s", paused, ended, format__count(samples).text,
                          format__duration((double)view->profile->duration).text, view->target);
    else
        title = xasprintf("%s%swaiting for samples of %s", paused, ended, view->target);
    write_line(terminal, STYLE_BOLD, title);
    free(title);
    free(ended);
}

/* Writes at most `room` lines, and returns how many. */
static size_t write_warnings(const struct top_view *view, const struct terminal *terminal,
                             size_t room)
{
    string_vec warnings = {0};
    struct page page;
    size_t lines;

    page__open(&page, terminal->width);
    if (*view->complaint.message)
        terminal__paragraph(&page.terminal, STYLE_HOT,
                            "cannot annotate: ", view->complaint.message);
    if (view->profile)
        warnings__list(view->profile, &warnings);
    terminal__warnings(&page.terminal, &warnings);
    if (count_lines(page__close(&page)) <= room || !room) {
        lines = write_lines(terminal->out, page.text, room);
    } else {
        lines = write_lines(terminal->out, page.text, room - 1) + 1;
        write_line(terminal, STYLE_WARNING, "(more warnings than fit)");
    }
    string_vec__free(&warnings);
    free(page.text);
    return lines;
}

static void give_row(struct table *table, size_t index, void *context)
{
    const struct top_view *view = context;
    const struct profile *profile = view->profile;
    const struct row *row = &view->rows->items[view->first_row + index];
    u32 object = profile->locations.items[row->location].object;
    bool selected = view->first_row + index == view->selected;

    table__cell(table, STYLE_BOLD, selected ? ">" : "");
    vec_for_each (event, &view->events) {
        u64 value = rows__value(view->rows, row, *event);

        table__percent(table, rows__percent(view->rows, row, *event));
        table__cell(table, STYLE_PLAIN, event__amount(profile, *event, value).text);
    }
    table__cell(table, STYLE_DIM, labels__object(view->labels, object));
    table__cell(table, selected ? STYLE_BOLD : STYLE_PLAIN,
                labels__function(view->labels, row->function));
}

/* In a narrow terminal the values go first, then the events that the rows are not sorted by. */
static void add_event_columns(const struct top_view *view, struct table *table, size_t column)
{
    u32 event = view->events.items[column];
    bool sorted = column == view->sorted_by;
    bool explains_order = sorted && view->rules[event] != RULE_SUM; /* as percentages cannot */
    char *heading = event__heading(view->profile, event);
    char *name = xasprintf("%s%s", sorted ? "*" : "", heading);

    table__add_column(table,
                      &(struct table_column){"Percent", name, 2, .optional = sorted ? 0 : 1});
    table__add_column(table, &(struct table_column){rule__title(view->rules[event]),
                                                    .optional = explains_order ? 0 : 3});
    free(name);
    free(heading);
}

/* Both write at most `room` lines, and return how many. */

static size_t write_table(struct top_view *view, const struct terminal *terminal, size_t room)
{
    size_t shown;
    struct table *table;

    if (!view->rows || room <= TABLE_HEADING_LINES)
        return 0;
    shown = min_u64(room - TABLE_HEADING_LINES, row_count(view));
    view->selected = at_most_last(view->selected, row_count(view));
    view->first_row = min_u64(min_u64(view->first_row, view->selected), row_count(view) - shown);
    if (shown && view->selected >= view->first_row + shown)
        view->first_row = view->selected - shown + 1;
    table = table__new(terminal);
    table__add_column(table, &(struct table_column){.title = " "});
    for (size_t column = 0; column < view->events.count; column++)
        add_event_columns(view, table, column);
    table__add_column(
        table, &(struct table_column){"Object", .is_text = true, .cut = CUT_MIDDLE, .optional = 2});
    table__add_column(table, &(struct table_column){"Symbol", .is_text = true, .weight = 2});
    table__write(table, shown, give_row, view);
    table__free(table);
    return TABLE_HEADING_LINES + shown;
}

static size_t write_annotation(struct top_view *view, const struct terminal *terminal, size_t room)
{
    struct page page;
    size_t lines;

    page__open(&page, terminal->width);
    annotations__write_text(view->annotations, view->annotation_view, true, &page.terminal);
    lines = count_lines(page__close(&page));
    view->first_line = min_u64(view->first_line, lines - min_u64(lines, room));
    lines = write_lines(terminal->out, skip_lines(page.text, view->first_line), room);
    free(page.text);
    return lines;
}

char *top_view__render(struct top_view *view, struct screen_size size)
{
    size_t room = size.rows - min_u64(size.rows, 2);
    struct page page;

    page__open(&page, size.columns);
    write_title(view, &page.terminal);
    if (view->annotations) {
        room -= write_annotation(view, &page.terminal, room);
    } else {
        room -= write_warnings(view, &page.terminal, room / 3);
        room -= write_table(view, &page.terminal, room);
    }
    while (room--)
        fputc('\n', page.terminal.out);
    write_line(&page.terminal, STYLE_DIM, view->annotations ? ANNOTATION_KEYS : TABLE_KEYS);
    return page__close(&page);
}
