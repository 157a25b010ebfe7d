#include "util/format.h"

#include <stdio.h>

struct scale {
    const char *unit;
    double factor;
};

struct formatted format__count(u64 count)
{
    struct formatted result = {0};
    char digits[24], *out = result.text;
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

/* Three significant digits in the largest unit that fits; the smallest unit has no fraction. */
static struct formatted scaled(double value, const struct scale *scales, size_t count)
{
    struct formatted result;
    size_t i = count - 1;
    int decimals;

    while (i && value < scales[i].factor)
        i--;
    value /= scales[i].factor;
    decimals = !i || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, scales[i].unit);
    return result;
}

struct formatted format__duration(double nanoseconds)
{
    static const struct scale scales[] = {{"ns", 1},  {"us", 1e3},   {"ms", 1e6},
                                          {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};

    return scaled(nanoseconds, scales, ARRAY_SIZE(scales));
}

struct formatted format__size(u64 bytes)
{
    static const struct scale scales[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};

    return scaled((double)bytes, scales, ARRAY_SIZE(scales));
}
