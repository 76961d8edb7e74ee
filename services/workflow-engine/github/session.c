#include "services/workflow-engine/github/session.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/values.h"
#include "common/service/metrics.h"
#include "services/workflow-engine/github/addresses.h"
#include "services/workflow-engine/github/credential_file.h"
#include "services/workflow-engine/github/rate_limit.h"
#include "services/workflow-engine/github/reply_cache.h"

#include <inttypes.h>
#include <stdlib.h>

#define CAUSE(name) FAILURE_FACTS__CAUSE__##name

enum {
    MAX_REDIRECTS = 5,
    COMPLAINT_INTERVAL_MS = 10000,
};

struct github_session {
    struct event_base *loop;
    const char *api_url;
    const char *version_header;
    const settings_t *settings;
    char *credential_name;
    char *credential_token; /* as last read, or NULL */
    const char *general_token;
    transport_t *transport;
    reply_cache_t *cache;
    rate_limit_t limit;
    int64_t quiet_until_ms;
};

struct github_call {
    github_session_t *session;
    arena_t *arena;
    const char *url;
    const char *body;
    bool at_home; /* `url` has the API's origin */
    int redirects;
    const http_reply_t *cached;
    transfer_t *transfer;
    github_reply_fn *done;
    void *context;
};

github_session_t *github_session_new(const service_t *service, const char *credential_name)
{
    arena_t *arena = service->arena;
    const char *api_url = address_of_api(arena, service->settings.github_api_url);
    const char *token = text_trim(arena, service->settings.github_token);
    const char *version = text_trim(arena, service->settings.github_api_version);
    service_insist(service, api_url != NULL, "github-api-url",
                   "be an http or https address, without credentials or a query");
    service_insist(service, !text_has_control(token), "github-token", "be one line");
    service_insist(service, !text_has_control(version), "github-api-version", "be one line");

    github_session_t *session = memory_new(sizeof *session);
    session->loop = service->loop;
    session->api_url = api_url;
    session->version_header = arena_printf(arena, "X-GitHub-Api-Version: %s", version);
    session->settings = &service->settings;
    session->credential_name = memory_copy_text(credential_name);
    session->general_token = token;
    session->cache = reply_cache_new();
    return session;
}

void github_session_destroy(github_session_t **session)
{
    if (*session) {
        transport_destroy(&(*session)->transport);
        reply_cache_destroy(&(*session)->cache);
        free((*session)->credential_name);
        free((*session)->credential_token);
        free(*session);
        *session = NULL;
    }
}

FailureFacts__Cause github_session_sign_in(github_session_t *session)
{
    if (text_empty(session->credential_name)) {
        return CAUSE(UNKNOWN);
    }
    arena_t *arena = arena_new();
    const Credential *credential =
        credential_read(arena, session->settings, session->credential_name);
    FailureFacts__Cause fault = credential->fault;
    free(session->credential_token);
    session->credential_token = *credential->token ? memory_copy_text(credential->token) : NULL;
    arena_destroy(&arena);
    return fault;
}

const char *github_session_api_url(const github_session_t *session)
{
    return session->api_url;
}

bool github_session_is_limited(const github_session_t *session)
{
    return clock_monotonic_ms() < session->limit.resume_ms;
}

/* The gate lets a launch go ahead on a failure, so this may be its only trace. Nothing that the
 * server wrote is logged: it could echo the token. */
static void complain(github_session_t *session, const http_reply_t *reply, bool limited)
{
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms < session->quiet_until_ms) {
        return;
    }
    session->quiet_until_ms = now_ms + COMPLAINT_INTERVAL_MS;
    if (limited) {
        log_warning("GitHub is limiting requests, so none is sent for %" PRId64 " s",
                    (session->limit.resume_ms - now_ms + 999) / 1000);
    } else if (reply->status) {
        log_warning("could not use GitHub's reply, whose status was %ld", reply->status);
    } else {
        log_warning("got no whole reply from GitHub: %s",
                    reply->too_large ? "it is too large" : reply->error);
    }
}

static FailureFacts__Cause cause_of(const github_session_t *session, const http_reply_t *reply)
{
    if (session->credential_token && (reply->status == 401 || reply->status == 403)) {
        return CAUSE(CREDENTIAL_REFUSED);
    }
    switch (reply->status) {
    case 0:
        return reply->too_large ? CAUSE(PROTOCOL_ERROR) : CAUSE(TRANSPORT_UNAVAILABLE);
    case 401:
        return CAUSE(AUTHENTICATION_REQUIRED);
    case 403:
        return CAUSE(PERMISSION_DENIED);
    case 404:
    case 410:
        return CAUSE(REPOSITORY_NOT_FOUND);
    default:
        return reply->status >= 500 ? CAUSE(TRANSPORT_UNAVAILABLE) : CAUSE(PROTOCOL_ERROR);
    }
}

static void conclude(github_call_t *call, const http_reply_t *reply, bool limited)
{
    json_t *json = values_parse(reply->body, reply->body_size, JSON_ALLOW_NUL, NULL);
    const char *next = address_of_next_page(call->arena, reply->link);
    github_reply_t result = {
        .status = reply->status,
        .json = json,
        .next_page_url = address_resolve(call->arena, call->url, next),
        .redirected = call->redirects > 0,
    };
    /* A list without its later pages would pass for the whole. */
    result.failed = reply->status / 100 != 2 || !json || (next && !result.next_page_url);
    if (result.failed) {
        result.cause = limited ? CAUSE(RATE_LIMITED) : cause_of(call->session, reply);
    } else if (!call->body && reply != call->cached) {
        reply_cache_put(call->session->cache, call->url, reply);
    }
    /* Whoever posted is told, and 422 is GitHub's ordinary way to decline. */
    if (result.failed && reply->status != 422) {
        complain(call->session, reply, limited);
    }
    call->done(call->context, &result);
    json_decref(json);
    github_call_cancel(&call);
}

/* NULL if the reply is no redirect, or one that is not to be followed. */
static const char *redirect_target(const github_call_t *call, const http_reply_t *reply)
{
    bool redirects = reply->status == 301 || reply->status == 302 || reply->status == 307 ||
                     reply->status == 308;
    if (!redirects || call->redirects == MAX_REDIRECTS) {
        return NULL;
    }
    const char *target = address_resolve(call->arena, call->url, reply->location);
    /* What a user wrote goes to GitHub alone. */
    if (target && call->body && !address_same_origin(call->arena, target, call->url)) {
        return NULL;
    }
    return target;
}

static void measure(const github_call_t *call, const http_reply_t *reply)
{
    metric_count(METRIC_GITHUB_REQUESTS, LABELS(arena_printf(call->arena, "%ld", reply->status)));
    int64_t count = 0;
    if (call->at_home && text_to_integer(reply->limit_remaining, &count)) {
        metric_set(METRIC_GITHUB_QUOTA_REMAINING, NO_LABELS, (double)count);
    }
    if (call->at_home && text_to_integer(reply->limit_size, &count)) {
        metric_set(METRIC_GITHUB_QUOTA_LIMIT, NO_LABELS, (double)count);
    }
}

static void send_request(github_call_t *call);

static void on_reply(void *context, const http_reply_t *reply)
{
    github_call_t *call = context;
    call->transfer = NULL;
    measure(call, reply);
    bool limited = call->at_home && reply->status &&
                   rate_limit_observe(&call->session->limit, reply, clock_monotonic_ms(),
                                      clock_now_us() / MICROSECONDS_PER_SECOND);
    const char *target = redirect_target(call, reply);
    if (target) {
        call->url = target;
        call->redirects++;
        send_request(call);
    } else {
        conclude(call, reply->status == 304 && call->cached ? call->cached : reply, limited);
    }
}

static void send_request(github_call_t *call)
{
    github_session_t *session = call->session;
    call->at_home = address_same_origin(call->arena, call->url, session->api_url);
    call->cached = call->body ? NULL : reply_cache_get(session->cache, call->arena, call->url);
    const char *headers[6] = {"User-Agent: slipway", "Accept: application/vnd.github+json",
                              session->version_header};
    size_t count = 3;
    const char *token = text_or(session->credential_token, session->general_token);
    if (call->at_home && *token) {
        headers[count++] = arena_printf(call->arena, "Authorization: Bearer %s", token);
    }
    if (call->cached) {
        headers[count++] = arena_printf(call->arena, "If-None-Match: %s", call->cached->etag);
    }
    if (call->body) {
        headers[count++] = "Content-Type: application/json";
    }
    if (!session->transport) {
        session->transport = transport_new(session->loop);
    }
    http_request_t request = {
        .url = call->url, .headers = headers, .header_count = count, .body = call->body};
    call->transfer = transfer_start(session->transport, &request, on_reply, call);
}

github_call_t *github_call_start(github_session_t *session, const char *url, const char *body,
                                 github_reply_fn *done, void *context)
{
    arena_t *arena = arena_new();
    github_call_t *call = ARENA_NEW(arena, github_call_t);
    *call = (github_call_t){
        .session = session,
        .arena = arena,
        .url = arena_text(arena, url),
        .body = body ? arena_text(arena, body) : NULL,
        .done = done,
        .context = context,
    };
    send_request(call);
    return call;
}

void github_call_cancel(github_call_t **call)
{
    if (*call) {
        arena_t *arena = (*call)->arena;
        transfer_cancel(&(*call)->transfer);
        *call = NULL;
        arena_destroy(&arena);
    }
}
