#include "events/breakpoint.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>

#include "util/parse.h"

#ifdef __aarch64__
#define EXECUTE_LENGTH 4
#else
#define EXECUTE_LENGTH sizeof(long)
#endif

static bool take_number(const char **text, u64 *value)
{
    size_t length = strcspn(*text, ":/");
    char *number = xstrndup(*text, length);
    bool valid = parse__u64(number, value);

    free(number);
    *text += valid ? length : 0;
    return valid;
}

static u32 take_access(const char **text)
{
    u32 access = 0;

    for (; **text && strchr("rwxRWX", **text); ++*text)
        access |= strchr("rR", **text)   ? HW_BREAKPOINT_R
                  : strchr("wW", **text) ? HW_BREAKPOINT_W
                                         : HW_BREAKPOINT_X;
    return access;
}

int breakpoint__parse(const struct typed_event *typed, struct instance *instance,
                      struct modifiers *modifiers, struct error *error)
{
    const char *word = typed->word, *at = word + strlen("mem:");
    u64 address, length = 0;
    u32 access = 0;

    if (!take_number(&at, &address))
        return syntax__error(place__after(typed->place, at - word), error,
                             "expected an address, as in mem:0x404028:w");
    if (*at == '/') {
        const char *start = ++at;

        if (!take_number(&at, &length) || length < 1 || length > HW_BREAKPOINT_LEN_8)
            return syntax__error(place__after(typed->place, start - word), error,
                                 "a breakpoint covers 1 to 8 bytes");
    }
    if (*at == ':') {
        at++;
        access = take_access(&at);
    }
    if (!length)
        length = access == HW_BREAKPOINT_X ? EXECUTE_LENGTH : HW_BREAKPOINT_LEN_4;
    instance->code = (struct event_code){PERF_TYPE_BREAKPOINT, {0, address, length}};
    instance->access = access ? access : HW_BREAKPOINT_RW;
    return syntax__add_modifiers(place__after(typed->place, at - word), strlen(at), modifiers,
                                 error);
}

char *breakpoint__name(const struct instance *instance)
{
    return xasprintf("mem:%#" PRIx64 "/%" PRIu64 ":%s%s%s", instance->code.config[1],
                     instance->code.config[2], instance->access & HW_BREAKPOINT_R ? "r" : "",
                     instance->access & HW_BREAKPOINT_W ? "w" : "",
                     instance->access & HW_BREAKPOINT_X ? "x" : "");
}
