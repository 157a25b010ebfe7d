/*
 * Nested calls of 1 to 20 ms, some of which throw. It prints a result that is always the same, and
 * writes to the file that it is given a line of JSON for each call that returned: the function, the
 * thread, when it began, and its duration as seen from inside and from outside.
 */
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <unistd.h>

#include "timed.h"

static FILE *journal;

/* Calls `function`, which returns the time that it saw pass. */
template <typename Function> INLINE void observe(const char *name, Function function, int argument)
{
    long long start = read_clock(CLOCK_REALTIME), before = now(), inside = function(argument);
    long long outside = now() - before;

    fprintf(journal,
            "{\"name\":\"%s\",\"tid\":%d,\"start\":%lld,\"inside\":%lld,\"outside\":%lld}\n", name,
            gettid(), start, inside, outside);
}

namespace app
{

TIMED int64_t parse_field(int milliseconds)
{
    int64_t start = now();

    pass_ms(milliseconds);
    if (milliseconds % 5 == 3)
        throw std::runtime_error("a bad field");
    return now() - start;
}

TIMED int64_t parse_line(int milliseconds)
{
    int64_t start = now();

    pass_ms(1);
    observe("field", parse_field, milliseconds);
    return now() - start;
}

/* Ten lines, of which two throw. */
TIMED int64_t parse_file(int first)
{
    int64_t start = now();

    for (int line = first; line < first + 10; line++) {
        try {
            observe("line", parse_line, line);
        } catch (const std::exception &error) {
            if (first == 1)
                printf("line %d: %s\n", line, error.what());
        }
        pass_ms(1);
    }
    return now() - start;
}

} // namespace app

int main(int argc, char **argv)
{
    journal = fopen(argc > 1 ? argv[1] : "/dev/null", "w");
    std::thread second([] { observe("file", app::parse_file, 11); });

    observe("file", app::parse_file, 1);
    second.join();
    puts("parsed 2 files");
    return fclose(journal) ? 1 : 7;
}
