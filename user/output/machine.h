/* What `list` and `doctor` print. */
#pragma once

#include "collect/doctor.h"
#include "output/terminal.h"

/* Both leave out the events that the machine lacks, unless `all`, and return how many they wrote.
 */
size_t catalog__write_text(const catalog *entries, bool all, const struct terminal *terminal);
size_t catalog__write_json(const catalog *entries, bool all, FILE *out);

void findings__write_text(const findings *all, const struct terminal *terminal);
void findings__write_json(const findings *all, FILE *out);
