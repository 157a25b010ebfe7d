/* What Pyroscope and Parca each expect of a request. */
#pragma once

#include "service/label_set.h"

enum backend_kind {
    BACKEND_PYROSCOPE,
    BACKEND_PARCA,
};

/* The most that goes into one request. */
struct part_limits {
    u64 samples;
    u64 bytes; /* of pprof, before compression */
};

struct backend {
    const char *route;
    const char *series_name;   /* the value of __name__ */
    struct part_limits limits; /* that a server with default settings accepts */
};

const struct backend *backend__get(enum backend_kind kind);

/* The JSON that carries a pprof file. Equal input gives equal text. The caller frees it. */
char *backend__request(enum backend_kind kind, const label_set *labels, const void *pprof,
                       size_t size);
