#include <string.h>

#include "scripts/manual/manual.h"

/* What can be offered for a value. */
enum kind {
    NOTHING,
    FILES,
    DIRECTORIES,
    PROCESSES,
    CHOICES,
    COMMAND,
};

static const char *const kind_names[] = {"nothing",   "files",   "directories",
                                         "processes", "choices", "command"};

/* Help names a value by what it is, as in FILE|DIR. */
static enum kind kind_of_value(const struct option_spec *spec)
{
    const char *value = spec->value ? spec->value : "";

    if (spec->choices)
        return CHOICES;
    if (strstr(value, "FILE") || strstr(value, "PATH"))
        return FILES;
    return strstr(value, "DIR") ? DIRECTORIES : strstr(value, "PID") ? PROCESSES : NOTHING;
}

/* An operand that must be given is a profile; an optional one is a name or a pattern. */
static enum kind kind_of_operands(const struct command *command)
{
    const char *last = strrchr(command->usage, ' ');

    if (command->runs_command)
        return COMMAND;
    return command->has_operands && last && !strchr(last, '[') ? FILES : NOTHING;
}

static void write_choices(FILE *out, const struct option_spec *spec)
{
    for (const char *const *choice = spec->choices; choice && *choice; choice++)
        fprintf(out, "%s%s", choice == spec->choices ? "" : " ", *choice);
}

/* The build appends scripts/manual/complete.bash, which uses these tables. */
void completion__bash(FILE *out)
{
    fputs("# bash completion for profagg; generated from its tables of options.\n\n"
          "# Sets `kind` and `choices` for a command's option; fails unless it takes a value.\n"
          "_profagg_value() {\n    case \"$1 $2\" in\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        for_each_shown_option(spec, *command)
        {
            if (spec->type == OPTION_FLAG)
                continue;
            fputs("    ", out);
            if (spec->letter)
                fprintf(out, "'%s -%c' | ", (*command)->name, spec->letter);
            fprintf(out, "'%s --%s') kind=%s choices='", (*command)->name, spec->name,
                    kind_names[kind_of_value(spec)]);
            write_choices(out, spec);
            fputs("' ;;\n", out);
        }
    }
    fputs("    *) return 1 ;;\n    esac\n}\n\n"
          "# Sets `options` and `operands` for a command.\n"
          "_profagg_command() {\n    case $1 in\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "    %s) operands=%s options='--help", (*command)->name,
                kind_names[kind_of_operands(*command)]);
        for_each_shown_option(spec, *command) fprintf(out, " --%s", spec->name);
        fputs("' ;;\n", out);
    }
    fputs("    esac\n}\n\n_profagg_commands='help", out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("'\n", out);
}

/* Text inside single quotes that _arguments or _describe will parse. */
static void write_zsh_text(FILE *out, const char *text)
{
    for (; text && *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else if (strchr("[]:\\$`", *text))
            fprintf(out, "\\%c", *text);
        else
            fputc(*text == '\n' ? ' ' : *text, out);
    }
}

static void write_zsh_option(FILE *out, const struct option_spec *spec, bool as_letter)
{
    static const char *const actions[] = {
        [NOTHING] = " ", [FILES] = "_files", [DIRECTORIES] = "_files -/", [PROCESSES] = "_pids"};
    bool has_value = spec->type != OPTION_FLAG;

    fputs(spec->type == OPTION_TEXTS || spec->type == OPTION_LIST ? "            '*"
                                                                  : "            '",
          out);
    if (as_letter)
        fprintf(out, "-%c%s[", spec->letter, has_value ? "+" : "");
    else
        fprintf(out, "--%s%s[", spec->name, has_value ? "=" : "");
    write_zsh_text(out, spec->help);
    fputc(']', out);
    if (has_value) {
        fputc(':', out);
        write_zsh_text(out, spec->value);
        fprintf(out, ":%s", spec->choices ? "(" : actions[kind_of_value(spec)]);
        write_choices(out, spec);
        fputs(spec->choices ? ")" : "", out);
    }
    fputs("' \\\n", out);
}

static void write_zsh_command(FILE *out, const struct command *command)
{
    enum kind operands = kind_of_operands(command);

    fprintf(out, "    %s)\n        _arguments -s -S \\\n", command->name);
    for_each_shown_option(spec, command)
    {
        if (spec->letter)
            write_zsh_option(out, spec, true);
        write_zsh_option(out, spec, false);
    }
    fprintf(out, "            '--help[describe this command]'%s\n        ;;\n",
            operands == COMMAND ? " '(-)1:command:_command_names -e' '*::argument:_normal'"
            : operands == FILES ? " '*:profile:_files'"
                                : "");
}

void completion__zsh(FILE *out)
{
    fputs("#compdef profagg\n"
          "# zsh completion for profagg; generated from its tables of options.\n\n"
          "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n    local -a names=(\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "        '%s:", (*command)->name);
        write_zsh_text(out, (*command)->summary);
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command names\n    return\nfi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        write_zsh_command(out, *command);
    fputs("esac\n", out);
}
