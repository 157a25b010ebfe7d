/*
 * Messages on stderr. Each is prefixed with the program's name and ends with a newline. Control
 * characters other than newlines are escaped, and every later line is indented, so outside text
 * can neither drive the terminal nor pose as a message of its own.
 */
#pragma once

#include "util/types.h"

void log__error(const char *format, ...) PRINTF_LIKE(1, 2);
void log__warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log__info(const char *format, ...) PRINTF_LIKE(1, 2);
