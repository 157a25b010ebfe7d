#include "output/summary.h"

#include <string.h>

#include "output/report.h"
#include "profile/file.h"
#include "util/shell.h"

#define TOP_ROWS 5

static void write_next_step(const struct terminal *terminal, const char *path)
{
    char *word = shell__quote(path);
    bool is_default = strcmp(path, PROFILE_DEFAULT_PATH) == 0;

    fputs("\nSaved ", terminal->out);
    terminal__write(terminal, STYLE_PLAIN, path, SIZE_MAX, CUT_END);
    fputs(". Next: ", terminal->out);
    terminal__write(terminal, STYLE_BOLD, is_default ? "profagg report" : "profagg report -i ",
                    SIZE_MAX, CUT_END);
    terminal__write(terminal, STYLE_BOLD, is_default ? "" : word, SIZE_MAX, CUT_END);
    putc('\n', terminal->out);
    free(word);
}

static void write_summary(const struct profile *profile, const char *path,
                          const struct terminal *terminal)
{
    const struct report_options options = {
        .percent_limit = NO_PERCENT_LIMIT, .no_children = true, .just_recorded = true};
    struct report *report;
    struct error error;

    if (report__new(profile, &options, &report, &error) == 0)
        report__write_text(report, terminal, TOP_ROWS);
    report__free(report);
    if (strcmp(path, "-") != 0)
        write_next_step(terminal, path);
}

/* stderr has no buffer, so the text is put together first. */
void summary__write(const struct profile *profile, const char *path, FILE *out)
{
    struct terminal terminal = terminal__of(out);
    char *text = NULL;
    size_t size = 0;

    terminal.out = open_memstream(&text, &size);
    if (!terminal.out)
        out_of_memory();
    write_summary(profile, path, &terminal);
    if (fclose(terminal.out) != 0)
        out_of_memory();
    fwrite(text, 1, size, out);
    free(text);
}
