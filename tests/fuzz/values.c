/* The values of options, and the names of a daemon's windows. */
#include "profile/windows.h"
#include "tests/fuzz/fuzz.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/parse.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    char *text = fuzz__text(data, size);
    struct window_file window;
    double percent;
    u64 value;

    parse__u64(text, &value);
    parse__size(text, &value);
    parse__duration(text, &value);
    if (parse__percent(text, &percent))
        assert(percent >= 0);
    if (date__parse(text, 1700000000 * SECOND, &value))
        assert(date__format(value).text[0]);
    if (window_file__parse(text, &window))
        assert(window.start <= window.end);
    free(text);
    return 0;
}
