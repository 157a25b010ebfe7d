/*
 * Messages on stderr. Each is prefixed with the program's name and ends with a newline. Control
 * characters are escaped, so outside text can neither drive the terminal nor pose as a message of
 * its own. Only an error keeps its newlines, and its later lines are indented.
 */
#pragma once

#include "util/types.h"

void log__error(const char *format, ...) PRINTF_LIKE(1, 2);
void log__warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log__info(const char *format, ...) PRINTF_LIKE(1, 2);
