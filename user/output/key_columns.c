#include "output/key_columns.h"

#include <string.h>

#include "util/decimal.h"
#include "util/text.h"

#define NOT_KNOWN "?"
#define DEEPEST_INDENT 120

enum note {
    LACKS_NAME = 1 << 0,
    LACKS_LINE = 1 << 1,
};

void key_columns__add(struct key_columns *columns, struct table *table)
{
    static const struct {
        enum row_key key;
        struct table_column column;
    } all[] = {
        {KEY_CGROUP, {"Cgroup", .is_text = true, .cut = CUT_START, .weight = 2}},
        {KEY_COMM, {"Command", .is_text = true}},
        {KEY_PID, {"Pid", .is_text = false}},
        {KEY_IP, {"Address", .is_text = false}},
        {KEY_LINE, {"Line", .is_text = true, .cut = CUT_START, .weight = 2}},
        {KEY_OBJECT, {"Object", .is_text = true, .cut = CUT_MIDDLE}},
        {KEY_SYMBOL, {"Symbol", .is_text = true, .cut = CUT_SYMBOL, .weight = 2}},
    };
    const struct report *report = columns->report;

    for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
        struct table_column column = all[i].column;

        if (all[i].key == KEY_OBJECT && (report->keys & KEY_SYMBOL) &&
            !labels__need_objects(report->labels))
            column.optional = OPTIONAL_OBJECT;
        if (all[i].key == KEY_SYMBOL && report->branches)
            column.weight = 3;
        if (report->keys & all[i].key)
            table__add_column(table, &column);
    }
    if (!columns->notes)
        columns->notes = xcalloc(report->profile->objects.count, sizeof(*columns->notes));
}

static void append(char_vec *text, const char *more, size_t length)
{
    vec_reserve(text, text->count + length + 1);
    memcpy(text->items + text->count, more, length);
    text->count += length;
    text->items[text->count] = '\0';
}

static void append_text(char_vec *text, const char *more)
{
    append(text, more, strlen(more));
}

/* An only child stays under its parent, so a long chain of calls needs no more room than one. */
static void draw_branch(struct key_columns *columns, const struct key_branch *branch)
{
    const struct tree_place *place = &branch->place;
    size_t room = min_u64(columns->terminal->width / 4, DEEPEST_INDENT), skipped;
    bool only = place->first && place->last;

    vec_resize(&columns->indents, place->depth + 1);
    if (!place->depth)
        return;
    columns->lines.count = columns->indents.items[place->depth - 1];
    skipped = columns->lines.count - min_u64(columns->lines.count, room);
    if (skipped)
        append_text(&columns->text, "..");
    if (columns->lines.count)
        append(&columns->text, columns->lines.items + skipped, columns->lines.count - skipped);
    if (!only) {
        append_text(&columns->text, place->last ? "`" : "|");
        append_text(&columns->lines, place->last ? "    " : "|   ");
    }
    append_text(&columns->text, branch->is_caller ? "<- " : "-> ");
    columns->indents.items[place->depth] = columns->lines.count;
}

static void give_symbol(struct key_columns *columns, struct table *table, const struct row *row,
                        const struct key_branch *branch)
{
    const struct report *report = columns->report;
    const struct function *function = &report->functions->list.items[row->function];
    const struct profile_location *location = &report->profile->locations.items[row->location];

    if (location->symbol == NONE && !function->inlined)
        columns->notes[location->object] |= LACKS_NAME;
    columns->text.count = 0;
    if (branch)
        draw_branch(columns, branch);
    append_text(&columns->text, labels__function(report->labels, row->function));
    if (branch && branch->inlined)
        append_text(&columns->text, " (inlined)");
    table__cell(table, report->branches && !branch ? STYLE_BOLD : STYLE_PLAIN, columns->text.items);
}

static void give_line(struct key_columns *columns, struct table *table, const struct row *row)
{
    const struct profile *profile = columns->report->profile;
    const struct profile_frame *frame = row__frame(profile, row);

    if (!frame) {
        columns->notes[profile->locations.items[row->location].object] |= LACKS_LINE;
        table__cell(table, STYLE_DIM, NOT_KNOWN);
        return;
    }
    columns->text.count = 0;
    append_text(&columns->text, text__base_name(profile__string(profile, frame->file)));
    append_text(&columns->text, ":");
    append_text(&columns->text, decimal__of(frame->line).text);
    table__cell(table, STYLE_PLAIN, columns->text.items);
}

static void give_process(const struct report *report, struct table *table, const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_process *process = &profile->processes.items[row->process];

    if (report->keys & KEY_CGROUP)
        table__cell(table, STYLE_PLAIN,
                    process->cgroup ? profile__string(profile, process->cgroup) : NOT_KNOWN);
    if (report->keys & KEY_COMM)
        table__cell(table, STYLE_PLAIN,
                    process->comm ? profile__string(profile, process->comm) : NOT_KNOWN);
    if (report->keys & KEY_PID)
        table__cell(table, STYLE_PLAIN, decimal__of(process->pid).text);
}

void key_columns__give(struct key_columns *columns, struct table *table, const struct row *row,
                       const struct key_branch *branch)
{
    const struct report *report = columns->report;
    const struct profile_location *location = &report->profile->locations.items[row->location];

    if (row->process != NONE)
        give_process(report, table, row);
    if (report->keys & KEY_IP)
        table__cell(table, STYLE_PLAIN, address__hex(location->address).text);
    if (report->keys & KEY_LINE)
        give_line(columns, table, row);
    if (report->keys & KEY_OBJECT)
        table__cell(table, STYLE_NAME, labels__object(report->labels, location->object));
    if (report->keys & KEY_SYMBOL)
        give_symbol(columns, table, row, branch);
}

/* Writes a note unless `written` has it already, and frees it. */
static void write_note(const struct key_columns *columns, struct keyset *written, char *note)
{
    bool added;

    if (!keyset__add(written, note, &added) && added)
        putc('\n', columns->terminal->out);
    if (added)
        terminal__paragraph(columns->terminal, STYLE_DIM, "note: ", note);
    free(note);
}

void key_columns__finish(struct key_columns *columns)
{
    const struct profile *profile = columns->report->profile;
    struct keyset *written = keyset__new(0);

    for (u32 i = 0; columns->notes && i < profile->objects.count; i++) {
        const struct profile_object *object = &profile->objects.items[i];
        const char *label = labels__object(columns->report->labels, i);

        if (columns->notes[i] & LACKS_NAME)
            write_note(columns, written,
                       xasprintf(UNKNOWN_NAME " in %s: %s", label, object__reason(profile, i)));
        if ((columns->notes[i] & LACKS_LINE) && object->kind == OBJECT_FILE &&
            !(object->flags & OBJECT_HAS_LINES))
            write_note(columns, written,
                       xasprintf("no lines for %s: build it with -g, or give its debug info with "
                                 "--binary or --debug-dir",
                                 label));
    }
    if (columns->was_narrow)
        write_note(columns, written, xstrdup(NARROWED_NOTE));
    keyset__free(written);
    vec_free(&columns->text);
    vec_free(&columns->lines);
    vec_free(&columns->indents);
    free(columns->notes);
}
