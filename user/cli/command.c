#include "cli/command.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/help.h"
#include "util/format.h"
#include "util/log.h"
#include "util/parse.h"
#include "util/text.h"

#define UNIT_LETTERS "bdghkmstwBDGHKMSTW"

struct parser {
    const struct command *command;
    char *settings;
    char **next; /* the first argument not yet taken */
    VEC(char *) operands;
    bool wants_help;
    struct error *error;
};

/* An option and the field that it fills. */
struct match {
    const struct option_spec *spec;
    void *field;
};

static struct match find_option(const struct parser *parser, char letter, const char *name,
                                struct nearest *nearest)
{
    for (const struct option_group *group = parser->command->groups; group->options; group++) {
        for (const struct option_spec *spec = group->options; spec->name; spec++) {
            if (name ? strcmp(spec->name, name) == 0 : spec->letter == letter)
                return (struct match){spec, parser->settings + group->offset + spec->offset};
            if (nearest)
                nearest__consider(nearest, spec->name);
        }
    }
    return (struct match){0};
}

static struct formatted format_limit(const struct option_spec *spec, u64 limit)
{
    if (spec->type == OPTION_DURATION)
        return format__duration((double)limit);
    return spec->type == OPTION_SIZE ? format__size(limit) : format__count(limit);
}

/* These store a value, or add what was expected to the message that store() has begun. */

static bool store_quantity(const struct option_spec *spec, u64 *field, const char *text,
                           struct error *error)
{
    if (spec->type == OPTION_NUMBER && !parse__u64(text, field))
        error__append(error, "a whole number");
    else if (spec->type == OPTION_SIZE && !parse__size(text, field))
        error__append(error, "a size such as 64M");
    else if (spec->type == OPTION_DURATION && !parse__duration(text, field))
        error__append(error, "a duration such as 30s, 500ms or 10m");
    else if (spec->needs_unit && *field && !strpbrk(text, UNIT_LETTERS))
        error__append(error, "a unit after the number, as in %s",
                      spec->type == OPTION_SIZE ? "500M" : "7d");
    else if (*field < spec->min)
        error__append(error, "at least %s", format_limit(spec, spec->min).text);
    else if (spec->max && *field > spec->max)
        error__append(error, "at most %s", format_limit(spec, spec->max).text);
    else
        return true;
    return false;
}

static bool store_choice(const struct option_spec *spec, int *field, const char *text,
                         struct error *error)
{
    char *copy = xstrdup(text), *word = parse__trim(copy);
    int index = 0;

    while (spec->choices[index] && strcasecmp(spec->choices[index], word) != 0)
        index++;
    free(copy);
    if (spec->choices[index]) {
        *field = index;
        return true;
    }
    for (int i = 0; i < index; i++)
        error__append(error, "%s%s", !i ? "" : i + 1 < index ? ", " : " or ", spec->choices[i]);
    return false;
}

static bool store_value(struct match match, const char *text, struct error *error)
{
    switch (match.spec->type) {
    case OPTION_FLAG:
        *(bool *)match.field = true;
        return true;
    case OPTION_TEXT:
        *(const char **)match.field = text;
        return true;
    case OPTION_TEXTS:
        vec_push((string_vec *)match.field, xstrdup(text));
        return true;
    case OPTION_LIST:
        parse__list(text, match.field);
        error__append(error, "a list with at least one item");
        return ((string_vec *)match.field)->count > 0;
    case OPTION_PERCENT:
        error__append(error, "a percentage from 0 to 100");
        return parse__percent(text, match.field) && *(double *)match.field <= 100;
    case OPTION_CHOICE:
        return store_choice(match.spec, match.field, text, error);
    default:
        return store_quantity(match.spec, match.field, text, error);
    }
}

/* `typed` is the option as the user wrote it, and `text` its attached value or NULL. */
static int store(struct parser *parser, struct match match, const char *typed, const char *text)
{
    int failure;

    if (match.spec->type == OPTION_FLAG) {
        if (text)
            return error__usage(parser->error, "%s takes no value", typed);
        text = "";
    } else if (!text) {
        if (!*parser->next)
            return error__usage(parser->error, "%s needs a value: %s %s", typed, typed,
                                match.spec->value ? match.spec->value : "VALUE");
        text = *parser->next++;
    }
    failure = error__usage(parser->error, "bad value '%.200s' for %s: expected ", text, typed);
    return store_value(match, text, parser->error) ? 0 : failure;
}

static int unknown_option(struct parser *parser, const char *typed, const char *suggestion)
{
    int result =
        error__usage(parser->error, "%s has no option %.200s; ", parser->command->name, typed);

    if (suggestion)
        error__append(parser->error, "did you mean --%s?", suggestion);
    else
        error__append(parser->error, "see 'profagg %s --help'", parser->command->name);
    return result;
}

static int parse_long(struct parser *parser, const char *argument)
{
    const char *equals = strchr(argument, '=');
    char *typed = xstrndup(argument, equals ? (size_t)(equals - argument) : strlen(argument));
    struct nearest nearest = {.typed = typed + 2};
    struct match match = find_option(parser, 0, typed + 2, &nearest);
    int result = 0;

    if (match.spec)
        result = store(parser, match, typed, equals ? equals + 1 : NULL);
    else if (strcmp(typed, "--help") == 0)
        parser->wants_help = true;
    else
        result = unknown_option(parser, typed, nearest.best);
    free(typed);
    return result;
}

static int parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const char typed[] = {'-', *letters, '\0'};
        struct match match = find_option(parser, *letters, NULL, NULL);

        if (!match.spec && *letters == 'h')
            parser->wants_help = true;
        else if (!match.spec)
            return unknown_option(parser, typed, NULL);
        else if (match.spec->type == OPTION_FLAG)
            store(parser, match, typed, NULL);
        else
            return store(parser, match, typed, letters[1] ? letters + 1 : NULL);
    }
    return 0;
}

static int parse_arguments(struct parser *parser)
{
    const struct command *command = parser->command;
    bool options_ended = false;
    int result = 0;

    while (*parser->next && !result && !parser->wants_help) {
        char *argument = *parser->next++;

        if (options_ended || argument[0] != '-' || !argument[1]) {
            if (!command->runs_command && !command->has_operands)
                return error__usage(parser->error,
                                    "unexpected argument '%.200s'; usage: profagg %s %s", argument,
                                    command->name, command->usage);
            vec_push(&parser->operands, argument);
            options_ended = options_ended || command->runs_command;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (argument[1] == '-') {
            result = parse_long(parser, argument);
        } else {
            result = parse_letters(parser, argument + 1);
        }
    }
    vec_push(&parser->operands, NULL);
    return result;
}

static void free_settings(const struct command *command, char *settings)
{
    for (const struct option_group *group = command->groups; group->options; group++)
        for (const struct option_spec *spec = group->options; spec->name; spec++)
            if (spec->type == OPTION_TEXTS || spec->type == OPTION_LIST)
                string_vec__free((string_vec *)(settings + group->offset + spec->offset));
    free(settings);
}

int command__main(const struct command *command, char **argv)
{
    struct error error = {0};
    struct parser parser = {.command = command, .next = argv, .error = &error};
    int status;

    parser.settings = command->defaults ? xmemdup(command->defaults, command->settings_size)
                                        : xcalloc(1, command->settings_size);
    status = parse_arguments(&parser);
    if (!status && parser.wants_help)
        help__command(command, stdout);
    else if (!status)
        status = command->run(parser.settings, parser.operands.items, &error);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = error__errno(&error, "cannot write to standard output");
    vec_free(&parser.operands);
    free_settings(command, parser.settings);
    if (status >= 0)
        return status;
    log__error("%s", error.message);
    return error.usage ? EXIT_USAGE : EXIT_FAILURE;
}
