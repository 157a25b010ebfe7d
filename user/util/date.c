#include "util/date.h"

#include <ctype.h>
#include <string.h>

#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

static bool parse_ago(char *text, u64 now, u64 *time)
{
    u64 duration;

    if (text__ends_with(text, "AGO"))
        text[strlen(text) - strlen("AGO")] = '\0';
    text = parse__trim(text + (*text == '-'));
    if (!*text || !isalpha((u8)text[strlen(text) - 1]) || !parse__duration(text, &duration))
        return false;
    *time = now - min_u64(now, duration);
    return true;
}

/* Moves past what `format` matches, if it does. */
static bool take(const char **text, const char *format, struct tm *date)
{
    struct tm changed = *date;
    const char *rest = strptime(*text, format, &changed);

    if (rest) {
        *text = rest;
        *date = changed;
    }
    return rest != NULL;
}

/* strptime() accepts the 30th of February, and years such as 25. */
static bool day_exists(const struct tm *date)
{
    struct tm day = {.tm_year = date->tm_year, .tm_mon = date->tm_mon, .tm_mday = date->tm_mday};

    return timegm(&day) >= 0 && day.tm_mday == date->tm_mday;
}

static bool take_day(const char **text, struct tm *date)
{
    if (take(text, "YESTERDAY", date)) {
        date->tm_mday--;
        return true;
    }
    return take(text, "TODAY", date) ||
           ((take(text, "%Y-%m-%d", date) || take(text, "%Y/%m/%d", date)) && day_exists(date));
}

static bool take_time_of_day(const char **text, struct tm *date, u64 *fraction)
{
    if (!take(text, "%H:%M", date))
        return false;
    if (take(text, ":%S", date) && (take(text, ".", date) || take(text, ",", date)))
        for (u64 unit = SECOND / 10; isdigit((u8)(*text)[0]); unit /= 10)
            *fraction += (*(*text)++ - '0') * unit;
    return true;
}

static bool parse_calendar(const char *text, u64 now, u64 *time)
{
    time_t seconds = now / SECOND;
    const char *start = text;
    struct tm date;
    u64 fraction = 0;

    localtime_r(&seconds, &date);
    date.tm_hour = date.tm_min = date.tm_sec = date.tm_gmtoff = 0;
    date.tm_isdst = -1;
    if (take_day(&text, &date)) {
        bool needs_time = take(&text, "T", &date);

        if (!take_time_of_day(&text, &date, &fraction) && needs_time)
            return false;
    } else if (text != start || !take_time_of_day(&text, &date, &fraction)) {
        return false;
    }
    if (take(&text, " UTC", &date) || take(&text, " GMT", &date) || take(&text, " %z", &date)) {
        long offset = date.tm_gmtoff;

        seconds = timegm(&date) - offset;
    } else {
        seconds = mktime(&date);
    }
    if (*text || seconds < 0 || (u64)seconds >= UINT64_MAX / SECOND)
        return false;
    *time = seconds * SECOND + fraction;
    return true;
}

bool date__parse(const char *text, u64 now, u64 *time)
{
    char *copy = xstrdup(text), *word = parse__trim(copy);
    bool valid = true;

    for (char *letter = word; *letter; letter++)
        *letter = (char)toupper((u8)*letter);
    if (strcmp(word, "NOW") == 0)
        *time = now;
    else if (*word == '@')
        valid = parse__duration(word + 1, time);
    else
        valid = parse_calendar(word, now, time) || parse_ago(word, now, time);
    free(copy);
    return valid;
}

struct formatted date__format(u64 time)
{
    time_t seconds = time / SECOND;
    struct formatted result;
    struct tm date;

    strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S", localtime_r(&seconds, &date));
    return result;
}
