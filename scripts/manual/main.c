/* Usage: generate DIRECTORY. It is linked with the rest of profagg, for the list of commands. */
#include "scripts/manual/manual.h"

static FILE *create(const char *directory, const char *name)
{
    char *path = xasprintf("%s/%s", directory, name);
    FILE *out = fopen(path, "w");

    if (!out) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    free(path);
    return out;
}

static void finish(FILE *out)
{
    if (ferror(out) || fclose(out) != 0) {
        perror("cannot write the manual");
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(FILE *out);
    } files[] = {
        {"profagg.1", man__overview},
        {"profagg.bash", completion__bash},
        {"_profagg", completion__zsh},
    };

    if (argc != 2)
        return EXIT_USAGE;
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        FILE *out = create(argv[1], files[i].name);

        files[i].write(out);
        finish(out);
    }
    for (const struct command *const *command = commands; *command; command++) {
        char *name = xasprintf("profagg-%s.1", (*command)->name);
        FILE *out = create(argv[1], name);

        man__command(*command, out);
        finish(out);
        free(name);
    }
    return 0;
}
