#include "output/csv.h"

#include <string.h>

#include "util/alloc.h"
#include "util/decimal.h"
#include "util/text.h"

static void begin_field(struct csv *csv)
{
    if (csv->in_record)
        putc_unlocked(',', csv->out);
    csv->in_record = true;
}

static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

void csv__text(struct csv *csv, const char *text)
{
    char *printable = text__printable(text);
    bool quoted = strpbrk(printable, "\",; ");

    begin_field(csv);
    if (quoted)
        putc_unlocked('"', csv->out);
    if (starts_formula(printable))
        putc_unlocked('\'', csv->out);
    for (const char *c = printable; *c; c++) {
        if (*c == '"')
            putc_unlocked('"', csv->out);
        putc_unlocked(*c, csv->out);
    }
    if (quoted)
        putc_unlocked('"', csv->out);
    free(printable);
}

void csv__u128(struct csv *csv, u128 value)
{
    begin_field(csv);
    fputs_unlocked(decimal__of(value).text, csv->out);
}

void csv__u64(struct csv *csv, u64 value)
{
    csv__u128(csv, value);
}

void csv__double(struct csv *csv, double value)
{
    begin_field(csv);
    fprintf(csv->out, "%.15g", value);
}

void csv__end_record(struct csv *csv)
{
    putc_unlocked('\n', csv->out);
    csv->in_record = false;
}
