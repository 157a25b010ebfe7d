/* Writes a profile in the formats that other tools read. */
#pragma once

#include "symbols/naming.h"

enum export_format_id {
    EXPORT_AUTOFDO,
    EXPORT_GCOV,
    EXPORT_LLVM,
    EXPORT_PROFGEN,
    EXPORT_BOLT,
    EXPORT_PPROF,
    EXPORT_FOLDED,
};

/* What the addresses of the autofdo format count from. */
enum autofdo_addresses {
    ADDRESSES_IN_IMAGE, /* the first loaded segment, as AutoFDO 0.19 has it */
    ADDRESSES_IN_FILE,  /* the start of the file, as later converters have it */
};

/* The value of a choice that the user did not make. */
#define NOT_CHOSEN (-1)

/* Each is indexed by its enum and ends with NULL. */
extern const char *const export_format_names[];
extern const char *const autofdo_address_names[];

/* All of it is borrowed. */
struct export_options {
    int format; /* enum export_format_id */
    const char *path;
    string_vec events; /* the text of each --event */
    string_vec agg;    /* the text of each --agg */
    u64 gcc;           /* the major version that will read the profile, or 0 */
    int addresses;     /* enum autofdo_addresses, or NOT_CHOSEN */
    struct naming_options naming;
};

/* What to tell the user, as outside text. Release it with export_report__clear(). */
struct export_report {
    string_vec warnings;
    string_vec written; /* a line for each file */
    char *next_command;
};

/*
 * Checks the options against the format, and sets how to name the profile that will be exported.
 * `*naming` borrows from the options.
 */
int export__plan_naming(const struct export_options *options, struct naming_options *naming,
                        struct error *error);

/*
 * Writes one file, or one for each event; none appears unless all could be written. `report` starts
 * zeroed, and has warnings even after a failure.
 */
int export__run(const struct profile *profile, const struct export_options *options,
                struct export_report *report, struct error *error);

void export_report__clear(struct export_report *report);
