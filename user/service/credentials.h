/* Who a push comes from: a tenant, and a token that is read from a file and never shown. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* Each is borrowed, and may be NULL. */
struct credential_options {
    const char *tenant;
    const char *token_file;
    const char *user; /* makes the token the password of basic authentication */
};

struct credentials;

/* Checks the options and reads the token. The caller frees `*credentials`; NULL on failure. */
int credentials__new(const struct credential_options *options, struct credentials **credentials,
                     struct error *error);
/* Accepts NULL. */
void credentials__free(struct credentials *credentials);

/* Appends HTTP headers. The file is read again first, so that a token can be replaced in place. */
void credentials__add_headers(struct credentials *credentials, string_vec *headers);

/* Overwrites the token with asterisks wherever a server's `text` repeats it. */
void credentials__conceal(const struct credentials *credentials, char *text);
