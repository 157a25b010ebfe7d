/* What identifies a row, as the named fields that JSON and CSV share. */
#pragma once

#include "analysis/report.h"

#define MOST_KEY_FIELDS 16

enum field_type {
    FIELD_ABSENT, /* other rows may have it */
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_ADDRESS,
};

struct key_field {
    const char *name;
    enum field_type type;
    const char *text;
    u64 number;
};

struct key_fields {
    struct key_field items[MOST_KEY_FIELDS];
    size_t count;
};

/* The names and their order depend only on the report. With no `row`, every field is absent. */
void key_fields__fill(struct key_fields *fields, const struct report *report,
                      const struct row *row);
