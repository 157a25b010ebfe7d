#include "util/base64.h"

#include "util/alloc.h"

char *base64__encode(const void *data, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const u8 *bytes = data;
    char *text = xcalloc(size / 3 + 2, 4), *next = text;

    for (size_t start = 0; start < size; start += 3) {
        size_t count = min_u64(size - start, 3);
        u32 group = 0;

        for (size_t i = 0; i < count; i++)
            group |= (u32)bytes[start + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *next++ = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}
