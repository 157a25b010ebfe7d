#include <ctype.h>
#include <string.h>

#include "scripts/manual/manual.h"

/* Writes text so that roff takes none of it for markup, and a copied command still works. */
static void write_escaped(FILE *out, const char *text, size_t length)
{
    static const char special[] = "-\\'`\"~^";
    static const char *const escapes[] = {"\\-",   "\\e",   "\\(aq", "\\(ga",
                                          "\\(dq", "\\(ti", "\\(ha"};

    if (*text == '.')
        fputs("\\&", out);
    for (size_t i = 0; i < length; i++) {
        const char *found = strchr(special, text[i]);

        if (found)
            fputs(escapes[found - special], out);
        else
            fputc(text[i], out);
    }
}

static void write_text(FILE *out, const char *text)
{
    write_escaped(out, text, strlen(text));
}

/* Writes each line that is not empty, with `between` in front of all but the first. */
static void write_lines(FILE *out, const char *text, const char *between)
{
    for (bool first = true; *(text += strspn(text, "\n")); first = false) {
        size_t length = strcspn(text, "\n");

        if (!first)
            fputs(between, out);
        write_escaped(out, text, length);
        fputc('\n', out);
        text += length;
    }
}

/* `command` is NULL on the overview. */
static void write_title(FILE *out, const char *command, const char *summary)
{
    fputs(command ? ".TH PROFAGG-" : ".TH PROFAGG", out);
    for (const char *letter = command; letter && *letter; letter++)
        fputc(toupper((u8)*letter), out);
    fputs(" 1 \"\" \"profagg " PROFAGG_VERSION "\" \"profagg manual\"\n.nh\n.ad l\n.SH NAME\n",
          out);
    fprintf(out, "profagg%s%s \\- ", command ? "\\-" : "", command ? command : "");
    write_lines(out, summary, "");
}

static void write_examples(FILE *out, const char *examples)
{
    fputs(".SH EXAMPLES\n.nf\n", out);
    write_lines(out, examples, "");
    fputs(".fi\n", out);
}

static void write_option(FILE *out, const struct option_spec *spec)
{
    fputs(".TP\n", out);
    if (spec->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", spec->letter);
    fputs("\\fB\\-\\-", out);
    write_text(out, spec->name);
    if (spec->value) {
        fputs("\\fR \\fI", out);
        write_text(out, spec->value);
    }
    fputs("\\fR\n", out);
    write_lines(out, spec->help, ".br\n");
}

void man__command(const struct command *command, FILE *out)
{
    write_title(out, command->name, command->summary);
    fprintf(out, ".SH SYNOPSIS\n.B profagg %s\n", command->name);
    write_lines(out, command->usage, ".br\n");
    fputs(".SH DESCRIPTION\n", out);
    write_lines(out, command->description, ".PP\n");
    if (command->groups->options)
        fputs(".SH OPTIONS\n", out);
    for (const struct option_group *group = command->groups; group->options; group++) {
        if (group->title) {
            fputs(".SS ", out);
            write_lines(out, group->title, "");
        }
        for (const struct option_spec *spec = group->options; spec->name; spec++)
            if (spec->help)
                write_option(out, spec);
    }
    write_examples(out, command->examples);
    fputs(".SH SEE ALSO\n.BR profagg (1)\n", out);
}

void man__overview(FILE *out)
{
    write_title(out, NULL, "a profiler that counts samples in the kernel");
    fputs(".SH SYNOPSIS\n.B profagg\n.I COMMAND\n.RI [ OPTIONS ]\n.SH DESCRIPTION\n", out);
    write_lines(out,
                "profagg samples perf events and counts the samples for each address inside the "
                "kernel, so its cost and its files grow with the number of distinct addresses and "
                "not with time. Recording needs root. A profile holds names and lines, and can be "
                "read on another machine.\n"
                "'profagg COMMAND --help' describes a command, and 'profagg --version' gives the "
                "version.",
                ".PP\n");
    fputs(".SH COMMANDS\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, ".TP\n.BR profagg\\-%s (1)\n", (*command)->name);
        write_lines(out, (*command)->summary, "");
    }
    fputs(".SH FILES\n.TP\n.I profagg.data\n"
          "The profile that is written and read unless another is named.\n"
          ".SH EXIT STATUS\n"
          "0 on success, 1 after a failure, and 2 after a wrong call.\n"
          "record and calls pass on the status of the command that they ran.\n",
          out);
    write_examples(out, "sudo profagg record -e cycles,cache-misses -- ./app\n"
                        "profagg report\n"
                        "profagg annotate");
    fputs(".SH SEE ALSO\n.BR perf (1)\n", out);
}
