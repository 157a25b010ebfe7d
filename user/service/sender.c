#include "service/sender.h"

#include <poll.h>
#include <sys/random.h>

#include "service/http.h"
#include "util/clock.h"
#include "util/log.h"

#define LONGEST_BACKOFF (60 * SECOND)
#define LONGEST_RETRY_AFTER_SECONDS 300

struct sender {
    struct sender_options options;
    struct http *http;
    struct credentials *credentials;
    int stop_fd;
    u64 failures; /* in a row, whichever request they befell */
    u64 next_try; /* monotonic */
};

int sender__new(const struct sender_options *options, int stop_fd, struct sender **result,
                struct error *error)
{
    struct sender *sender = xcalloc(1, sizeof(*sender));
    const struct http_options http = {options->url, backend__get(options->backend)->route,
                                      options->ca_file, options->timeout};
    int status = http__new(&http, &sender->http, error);

    sender->options = *options;
    sender->stop_fd = stop_fd;
    if (!status)
        status = credentials__new(&options->credentials, &sender->credentials, error);
    if (status) {
        sender__free(sender);
        sender = NULL;
    } else if (options->credentials.token_file && http__is_exposed(sender->http)) {
        log__warning("the token crosses the network unencrypted; prefer an https:// address");
    }
    *result = sender;
    return status;
}

void sender__free(struct sender *sender)
{
    if (!sender)
        return;
    credentials__free(sender->credentials);
    http__free(sender->http);
    free(sender);
}

const char *sender__url(const struct sender *sender)
{
    return http__url(sender->http);
}

u64 backoff__delay(u64 first, u64 failures, u64 retry_after_seconds, u64 random)
{
    u64 delay = first;

    for (u64 i = 0; i < failures && delay && delay < LONGEST_BACKOFF; i++)
        delay *= 2;
    delay = min_u64(delay, LONGEST_BACKOFF);
    return max_u64(delay - random % (delay / 2 + 1),
                   min_u64(retry_after_seconds, LONGEST_RETRY_AFTER_SECONDS) * SECOND);
}

/* What to change, if a status means that the settings are wrong rather than the profile. */
static const char *cure_for(long status)
{
    if (status >= 300 && status < 400)
        return "redirects are not followed, so give the final address with --url";
    if (status == 401 || status == 403)
        return "check --token-file, --user and --tenant";
    if (status == 404 || status == 405 || status == 415)
        return "check --url and --backend";
    return status == 407 ? "check the proxy's settings" : NULL;
}

static int judge(const struct sender *sender, const struct http_reply *reply, struct error *error)
{
    long status = reply->status;
    const char *cure = cure_for(status);
    int failure;

    if (status >= 200 && status < 300)
        return DELIVERY_ACCEPTED;
    credentials__conceal(sender->credentials, reply->text);
    failure = error__set(error, EPROTO, "%s answered %ld%s%.300s", sender__url(sender), status,
                         *reply->text ? ": " : "", reply->text);
    if (cure) {
        error__append(error, "; %s", cure);
        return failure;
    }
    if (status == 413)
        error__append(error, "; lower --max-size");
    return status == 408 || status == 429 || status >= 500 ? DELIVERY_POSTPONED : DELIVERY_REFUSED;
}

static int try_once(struct sender *sender, const char *body, struct error *error)
{
    struct http_reply reply = {0};
    string_vec headers = {0};
    u64 random = 0;
    int result;

    vec_push(&headers, xstrdup("Content-Type: application/json"));
    credentials__add_headers(sender->credentials, &headers);
    result = http__post(sender->http, &headers, body, &reply, error);
    string_vec__free(&headers);
    if (!result)
        result = judge(sender, &reply, error);
    if (result != -EAGAIN && result != DELIVERY_POSTPONED) {
        sender->failures = 0;
        return result;
    }
    (void)!getrandom(&random, sizeof(random), GRND_NONBLOCK);
    sender->next_try =
        clock__monotonic() +
        backoff__delay(sender->options.backoff, sender->failures++, reply.retry_after, random);
    return DELIVERY_POSTPONED;
}

/* Returns false if asked to stop. */
static bool await_turn(const struct sender *sender)
{
    struct pollfd stop = {.fd = sender->stop_fd, .events = POLLIN};
    u64 now = clock__monotonic(), wait = sender->next_try > now ? sender->next_try - now : 0;

    return poll(&stop, 1, (int)((wait + MILLISECOND - 1) / MILLISECOND)) <= 0;
}

int sender__deliver(struct sender *sender, const char *body, struct error *error)
{
    int result = DELIVERY_POSTPONED;

    for (u64 i = 0; i <= sender->options.retries && result == DELIVERY_POSTPONED; i++) {
        if (i == 1)
            log__info("%s; trying again", error->message);
        result = await_turn(sender) ? try_once(sender, body, error) : DELIVERY_STOPPED;
    }
    return result;
}
