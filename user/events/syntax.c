#include "events/syntax.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "events/generic.h"
#include "util/text.h"

#define SPACES " \t\r\n"
#define MAX_LIST_BYTES 16384
#define CONTEXT_BYTES 48 /* shown on each side of an error */

struct parser {
    struct place at;
    size_t limit;
    typed_event_vec *events;
    struct error *error;
};

static char *printable_part(const char *text, size_t length)
{
    char *part = xstrndup(text, length);
    char *printable = text__printable(part);

    free(part);
    return printable;
}

static int count_characters(const char *utf8)
{
    int count = 0;

    for (; *utf8; utf8++)
        count += (*utf8 & 0xc0) != 0x80;
    return count;
}

int syntax__write_error(struct place place, struct error *error, const char *format, ...)
{
    size_t shown = min_u64(place.offset, CONTEXT_BYTES);
    const char *rest = place.list + place.offset, *cut = shown < place.offset ? "..." : "";
    char *before = printable_part(rest - shown, shown);
    char *after = printable_part(rest, CONTEXT_BYTES);
    char cause[1024];
    va_list args;
    int result;

    va_start(args, format);
    vsnprintf(cause, sizeof(cause), format, args);
    va_end(args);
    result = error__usage(error, "%s\n%s%s%s%s\n%*s^ column %zu", cause, cut, before, after,
                          strlen(rest) > CONTEXT_BYTES ? "..." : "",
                          (int)strlen(cut) + count_characters(before), "", place.offset + 1);
    free(before);
    free(after);
    return result;
}

/* Letter case matters only where both cases have a meaning. Gives 0 for p and unknown letters. */
static u32 modifier_flag(char letter)
{
    static const struct {
        const char *letters;
        enum modifier flag;
    } table[] = {
        {"uU", MODIFIER_USER},        {"kK", MODIFIER_KERNEL},    {"h", MODIFIER_HYPERVISOR},
        {"Gg", MODIFIER_GUEST},       {"H", MODIFIER_HOST},       {"Ii", MODIFIER_NOT_IDLE},
        {"Dd", MODIFIER_PINNED},      {"Ww", MODIFIER_WEAK},      {"Ss", MODIFIER_LEADER_SAMPLES},
        {"P", MODIFIER_MOST_PRECISE}, {"eE", MODIFIER_EXCLUSIVE},
    };

    for (size_t i = 0; i < ARRAY_SIZE(table); i++)
        if (strchr(table[i].letters, letter))
            return table[i].flag;
    return 0;
}

bool syntax__is_modifiers(const char *text)
{
    for (; *text; text++)
        if (*text != 'p' && *text != ':' && !modifier_flag(*text))
            return false;
    return true;
}

int syntax__add_modifiers(struct place place, size_t length, struct modifiers *modifiers,
                          struct error *error)
{
    for (size_t i = 0; i < length; i++) {
        char letter = place.list[place.offset + i];

        if (letter == ':' || isspace((u8)letter))
            continue;
        if (letter != 'p' && !modifier_flag(letter))
            return syntax__error(place__after(place, i), error,
                                 "unknown modifier; the modifiers are u k h G H I p P D e W S");
        modifiers->flags |= modifier_flag(letter);
        if (letter == 'p' && ++modifiers->precision > MAX_PRECISION)
            return syntax__error(place__after(place, i), error, "the highest precision is ppp");
    }
    return 0;
}

static const char *rest(const struct parser *parser)
{
    return parser->at.list + parser->at.offset;
}

/* The next character that is not white space. */
static char peek(struct parser *parser)
{
    parser->at.offset += strspn(rest(parser), SPACES);
    return *rest(parser);
}

static bool accept(struct parser *parser, char wanted)
{
    if (peek(parser) != wanted)
        return false;
    parser->at.offset++;
    return true;
}

static char *take(struct parser *parser, size_t length)
{
    char *text = xstrndup(rest(parser), length);

    parser->at.offset += length;
    return text;
}

static int parse_modifiers(struct parser *parser, struct modifiers *modifiers)
{
    struct place start;
    size_t length;

    if (accept(parser, ':'))
        peek(parser);
    start = parser->at;
    length = strcspn(rest(parser), ",{}/" SPACES);
    parser->at.offset += length;
    return syntax__add_modifiers(start, length, modifiers, parser->error);
}

static int parse_value(struct parser *parser, struct term *term)
{
    char quote = peek(parser);
    const char *end;

    if (quote != '\'' && quote != '"') {
        term->value = take(parser, strcspn(rest(parser), ",/{}" SPACES));
    } else if ((end = strchr(rest(parser) + 1, quote))) {
        parser->at.offset++;
        term->value = take(parser, end - rest(parser));
        parser->at.offset++;
    } else {
        return syntax__error(parser->at, parser->error, "this quote is never closed");
    }
    if (!*term->value)
        return syntax__error(parser->at, parser->error, "expected a value for '%.80s'", term->key);
    return 0;
}

/* What follows the first slash, up to and including the second. */
static int parse_terms(struct parser *parser, term_vec *terms)
{
    while (!accept(parser, '/')) {
        struct term term = {.place = parser->at};
        size_t length = strcspn(rest(parser), "=,/{}:" SPACES);
        int result;

        if (accept(parser, ','))
            continue;
        if (length == 0)
            return syntax__error(parser->at, parser->error, "expected a term or the closing '/'");
        term.key = take(parser, length);
        vec_push(terms, term);
        if (accept(parser, '=') && (result = parse_value(parser, vec_last(terms))))
            return result;
        if (peek(parser) != ',' && peek(parser) != '/')
            return syntax__error(parser->at, parser->error, "expected ',' or the closing '/'");
    }
    return 0;
}

/* In mem:ADDRESS/LENGTH, the slash opens no terms. */
static size_t word_length(const char *text)
{
    size_t length = strcspn(text, ",{}/" SPACES);

    if (strncasecmp(text, "mem:", 4) == 0 && text[length] == '/' && isdigit((u8)text[length + 1]))
        length += 1 + strcspn(text + length + 1, ",{}/" SPACES);
    return length;
}

static char *without_spaces(const char *text, size_t length)
{
    char *copy = xcalloc(length + 1, 1), *end = copy;

    for (size_t i = 0; i < length; i++)
        if (!strchr(SPACES, text[i]))
            *end++ = text[i];
    return copy;
}

static int parse_event(struct parser *parser, u32 group)
{
    const char *start = rest(parser);
    size_t length = word_length(start);
    struct typed_event *event;
    int result = 0;

    if (length == 0 || *start == ':')
        return syntax__error(parser->at, parser->error, "%s",
                             *start == '{' ? "groups cannot be nested" : "expected an event");
    if (parser->events->count == parser->limit)
        return syntax__error(parser->at, parser->error, "too many events: the limit is %zu",
                             parser->limit);
    vec_push(parser->events, (struct typed_event){.group = group, .place = parser->at});
    event = vec_last(parser->events);
    event->word = take(parser, length);
    event->has_slashes = accept(parser, '/');
    if (event->has_slashes)
        result = parse_terms(parser, &event->terms);
    if (!result && (event->has_slashes || peek(parser) == ':' || start[length - 1] == ':'))
        result = parse_modifiers(parser, &event->modifiers);
    event->text = without_spaces(start, rest(parser) - start);
    return result;
}

/* What follows the opening brace at `brace`. */
static int parse_group(struct parser *parser, struct place brace)
{
    u32 first = parser->events->count;
    struct modifiers shared = {0};
    int result;

    while (!accept(parser, '}')) {
        if (!peek(parser))
            return syntax__error(brace, parser->error, "this '{' is never closed");
        if (accept(parser, ','))
            continue;
        if ((result = parse_event(parser, first)))
            return result;
        if (!strchr(",}", peek(parser)))
            return syntax__error(parser->at, parser->error, "expected ',' or '}'");
    }
    if (parser->events->count == first)
        return syntax__error(brace, parser->error, "this group is empty");
    if (peek(parser) == ':' && (result = parse_modifiers(parser, &shared)))
        return result;
    for (size_t i = first; i < parser->events->count; i++) {
        struct modifiers *own = &parser->events->items[i].modifiers;

        own->flags |= shared.flags;
        own->precision = min_u64(own->precision + shared.precision, MAX_PRECISION);
    }
    return 0;
}

static bool is_generic_name(const char *text, size_t length)
{
    char *name = xstrndup(text, length);
    struct event_code code;
    bool found = generic__find(name, &code);

    free(name);
    return found;
}

static int parse_item(struct parser *parser)
{
    /* perf lets a group have a name before its brace. An event's name there lacks a comma. */
    size_t name_length = strcspn(rest(parser), ",{}/:" SPACES);
    struct place brace = place__after(parser->at, name_length);

    if (rest(parser)[name_length] != '{' || is_generic_name(rest(parser), name_length))
        return parse_event(parser, NONE);
    parser->at = place__after(brace, 1);
    return parse_group(parser, brace);
}

int syntax__parse(const char *list, size_t limit, typed_event_vec *events, struct error *error)
{
    struct parser parser = {.at = {list, 0}, .limit = limit, .events = events, .error = error};
    size_t before = events->count;
    int result;

    if (strlen(list) > MAX_LIST_BYTES)
        return error__usage(error, "an event list is limited to %d bytes", MAX_LIST_BYTES);
    while (peek(&parser)) {
        if (accept(&parser, ','))
            continue;
        if ((result = parse_item(&parser)))
            return result;
        if (!strchr(",", peek(&parser)))
            return syntax__error(parser.at, error, "%s",
                                 peek(&parser) == '}' ? "this '}' closes no group"
                                                      : "expected ',' between events");
    }
    if (events->count == before)
        return error__usage(error, "the event list is empty; 'profagg list' shows the events");
    return 0;
}

void syntax__free(typed_event_vec *events)
{
    vec_for_each (event, events) {
        vec_for_each (term, &event->terms) {
            free(term->key);
            free(term->value);
        }
        vec_free(&event->terms);
        free(event->text);
        free(event->word);
    }
    vec_free(events);
}
