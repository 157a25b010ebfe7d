#include "output/listing.h"

#include <stdio.h>
#include <string.h>

#include "util/brief_name.h"
#include "util/format.h"
#include "util/text.h"

#define COLD_PERCENT 0.1 /* of the function, in every event */
#define HOTTEST_LINES 5  /* and any other that is hot */
#define CONTEXT 3        /* instructions or lines kept on each side of one that is not cold */
#define SHORTEST_FOLD 6
#define TAB_STOP 8

struct lister {
    listing *rows;
    const struct annotations *annotations;
    const struct annotation *function;
    bool fold;
};

/* Where an instruction is in the function's own source, and in the code inlined there. */
struct position {
    struct source_place outer, inner;
    bool inlined;
};

/* An instruction, for sorting by source. */
struct source_entry {
    struct position position;
    const struct tally *tallies;
    bool foreign; /* in another file than the one that the function starts in */
};

typedef VEC(struct source_entry) source_entry_vec;

/* A line of the function's own source, with the entries of its code and of what it inlined. */
struct file_line {
    struct source_place place;
    const struct source_entry *entries;
    size_t count;
    double heat;
};

typedef VEC(struct file_line) file_line_vec;

static size_t add_row(struct lister *lister, enum listing_kind kind, char *text)
{
    vec_push(lister->rows, (struct listing_row){.kind = kind, .text = text});
    return lister->rows->count - 1;
}

static double heat_of(const struct lister *lister, const struct tally *tallies)
{
    return tallies ? annotations__heat(lister->annotations, lister->function, tallies) : 0;
}

static void charge(const struct lister *lister, struct listing_row *row,
                   const struct tally *tallies)
{
    if (heat_of(lister, tallies) == 0)
        return;
    if (!row->tallies)
        row->tallies = xcalloc(lister->annotations->profile->events.count, sizeof(struct tally));
    annotations__add(lister->annotations, row->tallies, tallies);
}

static void add_charged_row(struct lister *lister, enum listing_kind kind, char *text,
                            const struct tally *tallies)
{
    add_row(lister, kind, text);
    charge(lister, vec_last(lister->rows), tallies);
}

static struct position position_of(const struct lister *lister,
                                   const struct annotated_instruction *instruction)
{
    return (struct position){annotations__outermost(lister->annotations, instruction),
                             annotations__place(lister->annotations, instruction, 0),
                             annotations__levels(lister->annotations, instruction) > 1};
}

static int compare_places(const struct source_place *a, const struct source_place *b)
{
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);

    return order ? order : COMPARE(a->line, b->line);
}

static int compare_positions(const struct position *a, const struct position *b)
{
    int order = compare_places(&a->outer, &b->outer);

    if (order || a->inlined != b->inlined)
        return order ? order : COMPARE(a->inlined, b->inlined);
    order = compare_places(&a->inner, &b->inner);
    return order ? order : strcmp(a->inner.function, b->inner.function);
}

static char *expand_tabs(const char *text)
{
    VEC(char) expanded = {0};

    for (; *text; text++) {
        vec_push(&expanded, *text == '\t' ? ' ' : *text);
        while (*text == '\t' && expanded.count % TAB_STOP)
            vec_push(&expanded, ' ');
    }
    vec_push(&expanded, '\0');
    return expanded.items;
}

static char *source_text(const struct lister *lister, const struct source_place *place, bool trim)
{
    const char *text =
        annotations__text(lister->annotations, lister->function, place->file, place->line);

    return expand_tabs(text ? text + (trim ? strspn(text, " \t") : 0) : "");
}

/* Such as "object.h:537 [inlined Py_DECREF]  if (--op->ob_refcnt == 0)". */
static char *describe_line(const struct lister *lister, int indent,
                           const struct source_place *place, bool inlined)
{
    char *text, *name, *description;

    if (!*place->file && !inlined)
        return xstrdup("(no line)");
    text = source_text(lister, place, true);
    name = brief_name(inlined ? place->function : "");
    description =
        xasprintf("%*s%s:%u%s%s%s%s%s", indent, "", text__base_name(place->file), place->line,
                  inlined ? " [inlined " : "", name, inlined ? "]" : "", *text ? "  " : "", text);
    free(name);
    free(text);
    return description;
}

/* How many items from `start` on are kept, or folded, as that one is. */
static size_t stretch_length(const bool *keep, size_t start, size_t count)
{
    size_t end = start;

    while (end < count && keep[end] == keep[start])
        end++;
    return end - start;
}

/* Given which items are warm, tells which to keep: those near one, and stretches too short to fold.
 */
static void widen(bool *keep, size_t count)
{
    bool *warm = xmemdup(keep, count);

    for (size_t i = 0; i < count; i++)
        for (size_t j = i - min_u64(i, CONTEXT); warm[i] && j <= i + CONTEXT && j < count; j++)
            keep[j] = true;
    for (size_t start = 0, length; start < count; start += length) {
        length = stretch_length(keep, start, count);
        if (length < SHORTEST_FOLD)
            memset(keep + start, true, length);
    }
    free(warm);
}

static void add_fold(struct lister *lister, size_t count, const char *what)
{
    add_row(lister, LISTING_FOLD,
            xasprintf("      ... %s cold %s", format__count(count).text, what));
}

static char *describe_instruction(const struct annotated_instruction *instruction)
{
    const struct instruction *code = &instruction->code;
    char *target = brief_name(instruction->target ? instruction->target : ""), *description;
    char comment[32] = "";

    if (code->reference)
        snprintf(comment, sizeof(comment), "  # 0x%" PRIx64, code->reference);
    description = xasprintf("%12" PRIx64 ":  %s%s%s%s%s", code->address, code->text, comment,
                            *target ? " <" : "", target, *target ? ">" : "");
    free(target);
    return description;
}

/* Appends instructions, each under a row for its line that adds up those that follow it. */
static void add_stretch(struct lister *lister, const struct annotated_instruction *first,
                        size_t count, bool with_source)
{
    struct position previous = {0};
    size_t line = 0;

    for (size_t i = 0; i < count; i++) {
        struct position now = position_of(lister, &first[i]);

        if (with_source && (!i || compare_positions(&now, &previous))) {
            if (now.inlined && (!i || compare_places(&now.outer, &previous.outer)))
                add_row(lister, LISTING_SOURCE, describe_line(lister, 0, &now.outer, false));
            line = add_row(lister, LISTING_SOURCE,
                           describe_line(lister, now.inlined ? 2 : 0, &now.inner, now.inlined));
        }
        if (with_source)
            charge(lister, &lister->rows->items[line], first[i].tallies);
        add_charged_row(lister, LISTING_INSTRUCTION, describe_instruction(&first[i]),
                        first[i].tallies);
        previous = now;
    }
}

static void add_instructions(struct lister *lister, bool with_source)
{
    const struct annotated_instruction *instructions = lister->function->instructions.items;
    size_t count = lister->function->instructions.count;
    bool *keep = xcalloc(count, sizeof(*keep));

    for (size_t i = 0; i < count; i++)
        keep[i] = !lister->fold || heat_of(lister, instructions[i].tallies) >= COLD_PERCENT;
    widen(keep, count);
    for (size_t start = 0, end; start < count; start = end) {
        end = start + stretch_length(keep, start, count);
        if (keep[start]) {
            add_stretch(lister, &instructions[start], end - start, with_source);
            continue;
        }
        add_fold(lister, end - start, "instructions");
        for (size_t i = start; i < end; i++)
            charge(lister, vec_last(lister->rows), instructions[i].tallies);
    }
    free(keep);
}

static int compare_entries(const void *first, const void *second)
{
    const struct source_entry *a = first, *b = second;

    return a->foreign != b->foreign ? COMPARE(a->foreign, b->foreign)
                                    : compare_positions(&a->position, &b->position);
}

static source_entry_vec sort_by_source(const struct lister *lister)
{
    source_entry_vec entries = {0};
    const char *home = "";

    vec_for_each (instruction, &lister->function->instructions) {
        struct position position = position_of(lister, instruction);

        home = *home ? home : position.outer.file;
        vec_push(&entries, (struct source_entry){position, instruction->tallies,
                                                 !*home || position.outer.file != home});
    }
    vec_sort(&entries, compare_entries);
    return entries;
}

/* The lines of one file that have code, and all that lie between them and the declaration. */
static file_line_vec gather_file(const struct lister *lister, const struct source_entry *entries,
                                 size_t count)
{
    struct source_place place = entries->position.outer;
    file_line_vec lines = {0};

    if (!entries->foreign && place.decl_line && place.decl_line < place.line)
        place.line = place.decl_line;
    for (const struct source_entry *entry = entries; entry < entries + count; entry++) {
        const struct source_place *outer = &entry->position.outer;

        for (; place.line < outer->line &&
               annotations__text(lister->annotations, lister->function, place.file, place.line);
             place.line++)
            vec_push(&lines, (struct file_line){.place = place});
        if (!lines.count || vec_last(&lines)->place.line != outer->line)
            vec_push(&lines, (struct file_line){.place = *outer, .entries = entry});
        vec_last(&lines)->count++;
        vec_last(&lines)->heat += heat_of(lister, entry->tallies);
        place.line = outer->line + (outer->line < UINT32_MAX);
    }
    return lines;
}

static void add_file_line(struct lister *lister, const struct file_line *line)
{
    char *text = source_text(lister, &line->place, false);
    const struct position *shown = NULL;

    add_row(lister, LISTING_SOURCE,
            *line->place.file ? xasprintf("%6u%s%s", line->place.line, *text ? "  " : "", text)
                              : xstrdup("(no line)"));
    free(text);
    for (size_t i = 0; i < line->count; i++) {
        const struct source_entry *entry = &line->entries[i];

        if (entry->position.inlined && heat_of(lister, entry->tallies) > 0 &&
            (!shown || compare_positions(shown, &entry->position))) {
            shown = &entry->position;
            add_row(lister, LISTING_SOURCE, describe_line(lister, 10, &shown->inner, true));
        }
        charge(lister, vec_last(lister->rows), entry->tallies);
    }
}

static void add_file(struct lister *lister, const struct source_entry *entries, size_t count)
{
    file_line_vec lines = gather_file(lister, entries, count);
    bool *keep = xcalloc(lines.count, sizeof(*keep));

    if (*entries->position.outer.file)
        add_row(lister, LISTING_TITLE, xstrdup(entries->position.outer.file));
    for (size_t i = 0; i < lines.count; i++)
        keep[i] = !lister->fold || lines.items[i].heat >= COLD_PERCENT;
    widen(keep, lines.count);
    for (size_t i = 0; i < lines.count; i++) {
        if (keep[i]) {
            add_file_line(lister, &lines.items[i]);
            continue;
        }
        if (!i || keep[i - 1])
            add_fold(lister, stretch_length(keep, i, lines.count), "lines");
        for (size_t j = 0; j < lines.items[i].count; j++)
            charge(lister, vec_last(lister->rows), lines.items[i].entries[j].tallies);
    }
    free(keep);
    vec_free(&lines);
}

static void add_source(struct lister *lister)
{
    source_entry_vec entries = sort_by_source(lister);

    for (size_t start = 0, end = 0; start < entries.count; start = end) {
        while (end < entries.count &&
               entries.items[end].position.outer.file == entries.items[start].position.outer.file)
            end++;
        add_file(lister, &entries.items[start], end - start);
    }
    vec_free(&entries);
}

static void add_hottest(struct lister *lister)
{
    size_t shown = 0;

    add_row(lister, LISTING_TITLE, xstrdup("Hottest lines"));
    vec_for_each (line, &lister->function->lines) {
        double heat = heat_of(lister, line->tallies);

        if (heat < (shown < HOTTEST_LINES ? COLD_PERCENT : HOT_PERCENT))
            continue;
        add_charged_row(lister, LISTING_SOURCE,
                        describe_line(lister, 0, &line->place, line->inlined), line->tallies);
        shown++;
    }
    add_row(lister, LISTING_TITLE, xstrdup(""));
}

void listing__fill(listing *rows, const struct annotations *annotations,
                   const struct annotation *function, enum annotation_view view, bool fold)
{
    struct lister lister = {rows, annotations, function, fold};

    if (view == VIEW_ASSEMBLY || !annotation__has_lines(function)) {
        add_instructions(&lister, false);
        return;
    }
    add_hottest(&lister);
    if (view == VIEW_SOURCE) {
        add_source(&lister);
    } else {
        add_row(&lister, LISTING_TITLE, xstrdup("Code"));
        add_instructions(&lister, true);
    }
}

void listing__free(listing *rows)
{
    vec_for_each (row, rows) {
        free(row->text);
        free(row->tallies);
    }
    vec_free(rows);
}
