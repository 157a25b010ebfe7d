/* Base64 with padding, as in RFC 4648. */
#pragma once

#include "util/types.h"

/* The text of `size` bytes, which the caller frees. */
char *base64__encode(const void *data, size_t size);
