/* BOLT's .fdata without branch records: a count for each offset in each function. */
#include "export/format.h"
#include "symbols/link_names.h"
#include "util/shell.h"
#include "util/text.h"

static int prepare(struct export_job *job, struct error *error)
{
    return binary__require_file(job->binary, "for its symbol table", error);
}

static void write_word(const char *text, FILE *out)
{
    char *printable = text__printable(text);

    for (const char *at = printable; *at; at++) {
        if (*at == ' ' || *at == '\\')
            fputc('\\', out);
        fputc(*at, out);
    }
    free(printable);
}

/* BOLT divides a block's samples by its length only if the event is called cycles. */
static void write_header(const struct export_job *job, FILE *out)
{
    const char *meaning =
        profile__string(job->profile, job->profile->events.items[job->event].meaning);

    fputs("no_lbr ", out);
    write_word(event__measures_time(job->profile, job->event) ? "cycles" : meaning, out);
    fputs(":\n", out);
}

/* Returns the samples that are in no function. */
static u64 write_counts(const struct export_job *job, const struct link_names *names, FILE *out)
{
    const struct binary *binary = job->binary;
    const struct link_name *function = names->functions.items, *last = vec_last(&names->functions);
    u64 left_out = 0;

    for (size_t i = 0; i < binary->addresses.count; i++) {
        const struct tally *count = binary__count(binary, i, job->event);
        u64 address = binary->addresses.items[i].address;

        while (function < last && function[1].address <= address)
            function++;
        if (!count->total || address - function->address >= function->size) {
            left_out += count->samples;
            continue;
        }
        fputs("1 ", out);
        write_word(function->name, out);
        if (function->rank)
            fprintf(out, "/%u", function->rank);
        fprintf(out, " %" PRIx64 " %" PRIu64 "\n", address - function->address, count->total);
    }
    return left_out;
}

static int write_profile(struct export_job *job, FILE *out, struct error *error)
{
    const struct binary *binary = job->binary;
    u64 samples = binary->totals[job->event].samples, left_out = samples;
    struct link_names names;
    int result = link_names__read(binary->fd, &names, error);

    if (result)
        return error__set(error, -result, "cannot read the symbols of %s: %s", binary->path,
                          error->message);
    if (names.functions.count) {
        write_header(job, out);
        left_out = write_counts(job, &names, out);
    }
    job->can_move_functions = names.has_code_relocations;
    link_names__clear(&names);
    if (left_out == samples)
        return error__set(error, ENODATA,
                          "the symbol table of %s has none of the sampled functions; link it with "
                          "-Wl,-q and without -s, or give the unstripped file with --binary",
                          binary->path);
    export_job__warn_left_out(job, left_out, "they are in a PLT or other code without a symbol");
    if (!job->can_move_functions)
        export_job__warn(job,
                         "BOLT can reorder the functions of %s only if it is linked with -Wl,-q",
                         binary->path);
    return 0;
}

static char *next_command(const struct export_job *job, const char *file, const char *binary)
{
    char *name = shell__quote(text__base_name(job->binary->path));
    char *command =
        xasprintf("llvm-bolt %s -o %s.bolt -data=%s -reorder-blocks=ext-tsp%s", binary, name, file,
                  job->can_move_functions ? " -reorder-functions=hfsort" : "");

    free(name);
    return command;
}

const struct export_format bolt_format = {
    .one_binary = true,
    .no_lines = true,
    .prepare = prepare,
    .write = write_profile,
    .next_command = next_command,
};
