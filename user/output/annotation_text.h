/* Annotated functions as text for people. */
#pragma once

#include "output/listing.h"
#include "output/terminal.h"

/* Writes the warnings, then each function's heading, hints, hottest lines and listing. */
void annotations__write_text(const struct annotations *annotations, enum annotation_view view,
                             bool fold, const struct terminal *terminal);
