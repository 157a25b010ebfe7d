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

static bool mark_range(char *range, u8 *chosen)
{
    char *dash = strchr(range, '-');
    u64 first, last;

    if (dash)
        *dash = '\0';
    if (!parse__u64(range, &first) || !parse__u64(dash ? dash + 1 : range, &last) || first > last ||
        last > LARGEST_CPU)
        return false;
    memset(chosen + first, 1, last - first + 1);
    return true;
}

bool parse__cpus(const char *text, u32_vec *cpus)
{
    u8 *chosen = xcalloc(LARGEST_CPU + 1, 1);
    string_vec ranges = {0};
    bool valid = true;

    parse__list(text, &ranges);
    vec_for_each (range, &ranges)
        valid = valid && mark_range(*range, chosen);
    if (valid) {
        vec_for_each (cpu, cpus)
            chosen[min_u64(*cpu, LARGEST_CPU)] = 1;
        cpus->count = 0;
        for (u32 cpu = 0; cpu <= LARGEST_CPU; cpu++)
            if (chosen[cpu])
                vec_push(cpus, cpu);
    }
    string_vec__free(&ranges);
    free(chosen);
    return valid;
}
