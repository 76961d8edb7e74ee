/* One request to GitHub's API, from its headers to its parsed reply: the token, redirects,
 * conditional requests and rate limits. client.h decides when each is sent. */
#pragma once

#include "common/service/service.h"
#include "proto/domain.pb-c.h"

#include <jansson.h>

typedef struct {
    bool failed;
    FailureFacts__Cause cause;
    long status;               /* 0 if GitHub gave none */
    const json_t *json;        /* may be NULL, if it failed */
    const char *next_page_url; /* or NULL */
    bool redirected;
} github_reply_t;

/* `reply` lasts for the call. */
typedef void github_reply_fn(void *context, const github_reply_t *reply);

typedef struct github_session github_session_t;
typedef struct github_call github_call_t;

/* Exits with a message on a mistake in the settings. libcurl is set up by the first call. With an
 * empty `credential_name`, or a credential that has no token, it uses the token of the settings. */
github_session_t *github_session_new(const service_t *service, const char *credential_name);
/* Reads the credential's token anew, if the session has one. Gives its fault, or zero. */
FailureFacts__Cause github_session_sign_in(github_session_t *session);
void github_session_destroy(github_session_t **session);
/* Without a final slash. */
const char *github_session_api_url(const github_session_t *session);
/* GitHub has told us to wait, so no call may start. */
bool github_session_is_limited(const github_session_t *session);

/* A POST of the JSON `body`, or with NULL a GET. `done` is called later, when the call is gone. */
github_call_t *github_call_start(github_session_t *session, const char *url, const char *body,
                                 github_reply_fn *done, void *context);
void github_call_cancel(github_call_t **call);
