/* The writers of a report. docs/report.md describes what they write. */
#pragma once

#include "analysis/report.h"
#include "output/terminal.h"

/* At most `most_rows` rows, or SIZE_MAX for all of them and their trees. */
void report__write_text(const struct report *report, const struct terminal *terminal,
                        size_t most_rows);
void report__write_json(const struct report *report, FILE *out);
/* Rows only: the caller shows the warnings. Of trees, it has only that of traced calls. */
void report__write_csv(const struct report *report, FILE *out);
