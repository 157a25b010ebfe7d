/* A flame graph as one HTML page that needs no other file and no network. */
#pragma once

#include <stdio.h>

#include "analysis/flame.h"

void flame__write(const struct flame *flame, FILE *out);
