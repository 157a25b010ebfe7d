#include "output/figures_text.h"

#include <stdio.h>

const char *rule__title(enum rule rule)
{
    static const char *const titles[] = {"Sum", "Max", "Peak"};

    return titles[rule];
}

char *event__heading(const struct profile *profile, u32 event)
{
    return xasprintf("%s%s", event__name(profile, event),
                     profile->events.items[event].flags & EVENT_SCALED ? " (scaled)" : "");
}

struct formatted ratio__text(const struct ratio *ratio, const struct tally *tallies)
{
    struct formatted number = {0};
    double value;

    if (ratio__value(ratio, tallies, &value))
        snprintf(number.text, sizeof(number.text), "%.2f", value);
    return number;
}
