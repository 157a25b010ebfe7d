#include "collect/bpf_log.h"

#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

#include "collect/advice.h"

static int print_warning(enum libbpf_print_level level, const char *format, va_list args)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

void bpf_log__route(void)
{
    libbpf_set_print(getenv("PROFAGG_DEBUG") ? print_warning : NULL);
}

int bpf_log__refused(struct error *error, int code, const char *what)
{
    int result = error__set(error, code, "cannot load %s: %s", what, strerror(-code));

    if (code == -EPERM)
        advice__add_privileges(error);
    else if (code == -EMFILE || code == -ENFILE)
        error__append(error, "; raise the limit with ulimit -n");
    else if (code == -ENOMEM)
        error__append(error, "; free some memory or ask for smaller tables");
    else
        error__append(error, "; run 'profagg doctor', or set PROFAGG_DEBUG=1 to see the kernel's "
                             "reason");
    return result;
}
