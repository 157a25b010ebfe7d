#include "service/credentials.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base64.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

#define TOKEN_LIMIT (16 << 10)
#define SHORTEST_WORD 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct credentials {
    struct credential_options options;
    char *token; /* or NULL */
    char *basic; /* "user:token" in base64, or NULL */
};

static bool fits_in_header(const char *text)
{
    for (const u8 *byte = (const u8 *)text; *byte; byte++)
        if (*byte < ' ' || *byte > '~')
            return false;
    return text[strspn(text, " ")];
}

static void set_token(struct credentials *credentials, const char *token)
{
    free(credentials->token);
    credentials->token = xstrdup(token);
    if (credentials->options.user) {
        char *pair = xasprintf("%s:%s", credentials->options.user, token);

        free(credentials->basic);
        credentials->basic = base64__encode(pair, strlen(pair));
        free(pair);
    }
}

/* The messages do not name the file, in case the token itself was given in its place. */
static int read_token(struct credentials *credentials, struct error *error)
{
    char *text, *token;
    size_t size;
    int result = file__read(credentials->options.token_file, TOKEN_LIMIT, &text, &size);

    if (!text)
        return error__set(error, result, "cannot read the file given with --token-file: %s",
                          strerror(-result));
    token = text + (text__starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    if (strlen(text) == size && fits_in_header(token = parse__trim(token)))
        set_token(credentials, token);
    else
        result = error__set(error, EINVAL,
                            "the file given with --token-file must hold the token alone, as one "
                            "line of ASCII");
    free(text);
    return result;
}

static int check_options(const struct credential_options *options, struct error *error)
{
    if (options->tenant && !fits_in_header(options->tenant))
        return error__usage(error, "bad value for --tenant: expected one line of ASCII");
    if (options->user && (!fits_in_header(options->user) || strchr(options->user, ':')))
        return error__usage(error, "bad value for --user: expected a name in ASCII with no colon");
    if (options->user && !options->token_file)
        return error__usage(error, "--user needs a password: put it in a file, for --token-file");
    return 0;
}

int credentials__new(const struct credential_options *options, struct credentials **result,
                     struct error *error)
{
    struct credentials *credentials = xcalloc(1, sizeof(*credentials));
    int status = check_options(options, error);

    credentials->options = *options;
    if (!status && options->token_file)
        status = read_token(credentials, error);
    if (status) {
        credentials__free(credentials);
        credentials = NULL;
    }
    *result = credentials;
    return status;
}

void credentials__free(struct credentials *credentials)
{
    if (!credentials)
        return;
    free(credentials->token);
    free(credentials->basic);
    free(credentials);
}

void credentials__add_headers(struct credentials *credentials, string_vec *headers)
{
    const struct credential_options *options = &credentials->options;
    struct error ignored;
    struct stat info;

    /* A pipe can be read only once, and a file that is being replaced leaves the old token. */
    if (options->token_file && stat(options->token_file, &info) == 0 && S_ISREG(info.st_mode))
        read_token(credentials, &ignored);
    if (options->tenant)
        vec_push(headers, xasprintf("X-Scope-OrgID: %s", options->tenant));
    if (credentials->basic)
        vec_push(headers, xasprintf("Authorization: Basic %s", credentials->basic));
    else if (credentials->token)
        vec_push(headers, xasprintf("Authorization: Bearer %s", credentials->token));
}

static void overwrite(char *text, const char *secret, size_t length)
{
    const char *end = text + strlen(text);

    for (; (text = memmem(text, end - text, secret, length)); text += length)
        memset(text, '*', length);
}

/* JSON and URLs escape punctuation, so the words of a secret are looked for too. */
static void conceal(char *text, const char *secret)
{
    if (!secret)
        return;
    overwrite(text, secret, strlen(secret));
    while (*secret) {
        size_t length = 0;

        while (isalnum((u8)secret[length]))
            length++;
        if (length >= SHORTEST_WORD)
            overwrite(text, secret, length);
        secret += length ? length : 1;
    }
}

void credentials__conceal(const struct credentials *credentials, char *text)
{
    conceal(text, credentials->basic);
    conceal(text, credentials->token);
}
