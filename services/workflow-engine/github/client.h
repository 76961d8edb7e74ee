/* The line of requests to GitHub. It never blocks, and every asker is answered by its deadline.
 *
 * Askers of one address share a request, but only one that has yet to be sent: an answer that was
 * asked for earlier could predate a merge that the asker already knows of. While one is in flight
 * the next is held back for a moment, so that a storm gathers behind it. */
#pragma once

#include "services/workflow-engine/github/session.h"

typedef struct github github_t;

/* Exits with a message on a mistake in the settings. */
github_t *github_new(const service_t *service);
/* Those who still wait are told that the request failed. */
void github_destroy(github_t **github);

/* The line for a repository's credential, which has a token and a rate limit of its own, and lasts
 * as long as `github`. It is `github` itself unless the API belongs to the credential's host. */
github_t *github_for(github_t *github, const char *credential_name, const char *credential_host);

/* The address of a path of the API. */
const char *github_url(const github_t *github, arena_t *arena, const char *format, ...)
    PRINTF_LIKE(3);

/* A POST of the JSON `body`, or with NULL a GET. `done` is called exactly once, and never from
 * within this call. The deadline is on the monotonic clock. */
void github_ask(github_t *github, const char *url, const char *body, int64_t deadline_ms,
                github_reply_fn *done, void *context);
