#include "output/annotation_text.h"

#include "output/figures_text.h"
#include "output/table.h"

#define CODE_WEIGHT 8

struct sheet {
    const struct annotations *annotations;
    const struct annotation *function;
    listing rows;
};

static void write_heading(const struct sheet *sheet, const struct terminal *terminal)
{
    const struct annotations *annotations = sheet->annotations;
    const struct annotation *function = sheet->function;
    const struct annotated_instruction *first = function->instructions.items;
    enum percent_type type = annotations->query.percent_type;
    const char *file = annotations__outermost(annotations, first).file;
    char *text = xasprintf("%s at 0x%" PRIx64 "%s%s", function->object_path, first->code.address,
                           *file ? ", from " : "", file);

    terminal__paragraph(terminal, STYLE_BOLD, "function: ", function->name);
    terminal__paragraph(terminal, STYLE_BOLD, "in: ", text);
    free(text);
    vec_for_each (event, &annotations->columns) {
        const struct tally *tally = &function->tallies[*event];
        char *label = xasprintf("%s: ", event__name(annotations->profile, *event));

        text = xasprintf("%.2f%% of the profile, %s sample%s, total %s, rule %s",
                         tally__percent(tally, &annotations->totals[*event], PERCENT_GLOBAL_PERIOD),
                         format__count(tally->samples).text, tally->samples == 1 ? "" : "s",
                         event__amount(annotations->profile, *event, tally->total).text,
                         rule__name(annotations->query.rules[*event]));
        terminal__paragraph(terminal, STYLE_BOLD, label, text);
        free(label);
        free(text);
    }
    text = xasprintf("of the %s (%s)", percent_type__is_local(type) ? "function" : "profile",
                     percent_type_names[type]);
    terminal__paragraph(terminal, STYLE_BOLD, "percent: ", text);
    free(text);
    vec_for_each (hint, &function->hints)
        terminal__paragraph(terminal, STYLE_WARNING, "hint: ", *hint);
}

static void add_columns(struct table *table, const struct annotations *annotations)
{
    table__add_column(table, &(struct table_column){.title = ""});
    vec_for_each (event, &annotations->columns) {
        char *heading = event__heading(annotations->profile, *event);
        const char *value = rule__title(annotations->query.rules[*event]);

        table__add_column(table,
                          &(struct table_column){.title = "Percent", .group = heading, .span = 2});
        table__add_column(table, &(struct table_column){.title = value,
                                                        .optional = OPTIONAL_VALUE,
                                                        .last_resort = true});
        free(heading);
    }
    vec_for_each (ratio, &annotations->ratios)
        table__add_column(table, &(struct table_column){.title = ratio->name,
                                                        .optional = OPTIONAL_RATIO,
                                                        .last_resort = true});
    table__add_column(table,
                      &(struct table_column){.title = "", .is_text = true, .weight = CODE_WEIGHT});
}

static void give_figures(struct table *table, const struct sheet *sheet,
                         const struct tally *tallies)
{
    const struct annotations *annotations = sheet->annotations;

    vec_for_each (event, &annotations->columns) {
        u64 value;

        if (!tallies || !tallies[*event].samples) {
            table__cell(table, STYLE_PLAIN, "");
            table__cell(table, STYLE_PLAIN, "");
            continue;
        }
        value = tally__value(&tallies[*event], annotations->query.rules[*event]);
        table__percent(table, annotations__percent(annotations, sheet->function, tallies, *event));
        table__cell(table, STYLE_PLAIN, event__amount(annotations->profile, *event, value).text);
    }
    vec_for_each (ratio, &annotations->ratios)
        table__cell(table, STYLE_PLAIN,
                    ratio__text(ratio, tallies ? tallies : annotations->nothing).text);
}

static void give_row(struct table *table, size_t index, void *context)
{
    const struct sheet *sheet = context;
    const struct listing_row *row = &sheet->rows.items[index];
    double heat =
        row->tallies ? annotations__heat(sheet->annotations, sheet->function, row->tallies) : 0;
    enum style warmth = style__of_percent(heat);
    enum style styles[] = {[LISTING_TITLE] = STYLE_BOLD,
                           [LISTING_SOURCE] = STYLE_NAME,
                           [LISTING_INSTRUCTION] = warmth,
                           [LISTING_FOLD] = STYLE_DIM};

    table__cell(table, warmth, heat >= HOT_PERCENT && row->kind != LISTING_FOLD ? ">" : "");
    give_figures(table, sheet, row->tallies);
    table__cell(table, styles[row->kind], row->text);
}

void annotations__write_text(const struct annotations *annotations, enum annotation_view view,
                             bool fold, const struct terminal *terminal)
{
    terminal__warnings(terminal, &annotations->warnings);
    vec_for_each (function, &annotations->functions) {
        struct sheet sheet = {.annotations = annotations, .function = function};
        struct table *table = table__new(terminal);

        if (function > annotations->functions.items || annotations->warnings.count)
            putc('\n', terminal->out);
        write_heading(&sheet, terminal);
        putc('\n', terminal->out);
        listing__fill(&sheet.rows, annotations, function, view, fold);
        add_columns(table, annotations);
        table__write(table, sheet.rows.count, give_row, &sheet);
        if (table__is_cramped(table))
            terminal__paragraph(terminal, STYLE_DIM, "note: ", NARROWED_NOTE);
        table__free(table);
        listing__free(&sheet.rows);
    }
}
