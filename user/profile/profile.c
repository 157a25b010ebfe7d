#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

struct profile *profile__new(void)
{
    struct profile *profile = xcalloc(1, sizeof(*profile));

    profile->strings = keyset__new(0);
    profile->recordings = 1;
    profile__intern(profile, "");
    return profile;
}

void profile__free(struct profile *profile)
{
    if (!profile)
        return;
    keyset__free(profile->strings);
    vec_free(&profile->notices);
    vec_free(&profile->events);
    vec_free(&profile->objects);
    vec_free(&profile->symbols);
    vec_free(&profile->frames);
    vec_free(&profile->locations);
    vec_free(&profile->nodes);
    vec_free(&profile->processes);
    vec_free(&profile->cells);
    vec_free(&profile->calls);
    free(profile);
}

string_id profile__intern(struct profile *profile, const char *text)
{
    return text ? keyset__add(profile->strings, text, NULL) : 0;
}

void profile__notice(struct profile *profile, const char *format, ...)
{
    char text[1024];
    va_list args;
    string_id id;
    bool added;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    id = keyset__add(profile->strings, text, &added);
    for (size_t i = 0; !added && i < profile->notices.count; i++)
        if (profile->notices.items[i] == id)
            return;
    vec_push(&profile->notices, id);
}

void profile__describe_host(struct profile *profile)
{
    struct utsname host;

    if (uname(&host) != 0)
        return;
    profile->host = profile__intern(profile, host.nodename);
    profile->kernel_release = profile__intern(profile, host.release);
    profile->architecture = profile__intern(profile, host.machine);
}
