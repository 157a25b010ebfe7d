#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "util/clock.h"

/* Far above any kernel's NR_CPUS; it only bounds what a mistyped range can cost. */
#define LARGEST_CPU 65535

struct unit {
    const char *names; /* each followed by a space */
    u64 factor;
};

static const char *skip_space(const char *text)
{
    while (isspace((u8)*text))
        text++;
    return text;
}

char *parse__trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((u8)text[length - 1]))
        text[--length] = '\0';
    return text + (skip_space(text) - text);
}

bool parse__u64(const char *text, u64 *value)
{
    char *end;
    u64 parsed;

    text = skip_space(text);
    if (!isdigit((u8)*text))
        return false;
    errno = 0;
    parsed = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno || *skip_space(end))
        return false;
    *value = parsed;
    return true;
}

/* Reads digits with an optional fraction, and the white space around them. */
static bool take_decimal(const char **text, long double *value)
{
    const char *start = skip_space(*text);
    char *end;

    if (!isdigit((u8)*start) && *start != '.')
        return false;
    *value = strtold(start, &end);
    *text = skip_space(end);
    return end > start && end == start + strspn(start, "0123456789.") && *value < 0x1p64L;
}

static bool take_unit(const char **text, const struct unit *units, u64 *factor)
{
    size_t length = 0;

    while (isalpha((u8)(*text)[length]))
        length++;
    for (; units->names; units++) {
        for (const char *name = units->names; *name; name = strchr(name, ' ') + 1) {
            if (strncasecmp(name, *text, length) == 0 && name[length] == ' ') {
                *factor = units->factor;
                *text = skip_space(*text + length);
                return true;
            }
        }
    }
    return false;
}

/* The sum of up to `terms` numbers with units. Only a lone number may go without one. */
static bool parse_quantity(const char *text, const struct unit *units, u64 bare, int terms,
                           u64 *result)
{
    long double sum = 0;
    int seen = 0;

    do {
        long double number;
        u64 factor = bare;

        if (seen == terms || !take_decimal(&text, &number))
            return false;
        if ((*text || seen) && !take_unit(&text, units, &factor))
            return false;
        sum += number * factor;
        seen++;
    } while (*text);
    if (sum >= 0x1p63L)
        return false;
    *result = (u64)(sum + 0.5L);
    return true;
}

bool parse__percent(const char *text, double *value)
{
    long double number;

    if (!take_decimal(&text, &number) || *skip_space(text + (*text == '%')))
        return false;
    *value = (double)number;
    return true;
}

bool parse__size(const char *text, u64 *bytes)
{
    static const struct unit units[] = {
        {"b ", 1},
        {"k kb kib ", 1ULL << 10},
        {"m mb mib ", 1ULL << 20},
        {"g gb gib ", 1ULL << 30},
        {"t tb tib ", 1ULL << 40},
        {0},
    };

    return parse_quantity(text, units, 1, 1, bytes);
}

bool parse__duration(const char *text, u64 *nanoseconds)
{
    static const struct unit units[] = {
        {"ns ", 1},
        {"us ", 1000},
        {"ms msec ", MILLISECOND},
        {"s sec secs second seconds ", SECOND},
        {"m min mins minute minutes ", 60 * SECOND},
        {"h hr hour hours ", 3600 * SECOND},
        {"d day days ", 86400 * SECOND},
        {"w week weeks ", 604800 * SECOND},
        {0},
    };

    return parse_quantity(text, units, SECOND, ARRAY_SIZE(units), nanoseconds);
}

void parse__list(const char *text, string_vec *parts)
{
    char *copy = xstrdup(text), *rest = copy;

    for (char *part; (part = strsep(&rest, ","));) {
        part = parse__trim(part);
        if (*part)
            vec_push(parts, xstrdup(part));
    }
    free(copy);
}

struct cpu_range {
    u64 first, last;
};

static bool parse_range(char *text, struct cpu_range *range)
{
    char *dash = strchr(text, '-');

    if (dash)
        *dash = '\0';
    return parse__u64(text, &range->first) && parse__u64(dash ? dash + 1 : text, &range->last) &&
           range->first <= range->last && range->last <= LARGEST_CPU;
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct cpu_range *)a)->first, ((const struct cpu_range *)b)->first);
}

bool parse__cpus(const char *text, u32_vec *cpus)
{
    VEC(struct cpu_range) ranges = {0};
    string_vec parts = {0};
    bool valid = true;
    u64 next = 0;

    parse__list(text, &parts);
    vec_resize(&ranges, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        valid = valid && parse_range(parts.items[i], &ranges.items[i]);
    vec_sort(&ranges, compare_ranges);
    for (size_t i = 0; valid && i < ranges.count; i++)
        for (next = max_u64(next, ranges.items[i].first); next <= ranges.items[i].last; next++)
            vec_push(cpus, next);
    if (valid)
        u32_vec__sort(cpus);
    string_vec__free(&parts);
    vec_free(&ranges);
    return valid;
}
