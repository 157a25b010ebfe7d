/* This process's resource limits. */
#pragma once

#include <sys/resource.h>

/* Raises the soft limit of `resource` to the hard one. Children started later inherit it. */
static inline void rlimit__raise(int resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
