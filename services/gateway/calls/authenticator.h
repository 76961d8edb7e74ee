/* Finds the token that a request bears. */
#pragma once

#include "common/http/http.h"
#include "proto/domain.pb-c.h"
#include "services/gateway/reads/pool.h"

typedef struct authenticator authenticator_t;

/* Gets a problem, or a token that lasts as long as the request. */
typedef void authenticated_fn(void *context, const Problem *problem, const Token *token);

authenticator_t *authenticator_new(pool_t *pool, const char *operator_secret);
void authenticator_destroy(authenticator_t **authenticator);

/* The bearer token that the request has, or NULL. */
const char *authenticator_secret(const http_request_t *request);
/* `done` is called once, perhaps before this returns. A token is remembered for a second at most,
 * which bounds how long a revoked one works when the hint about it is lost. */
void authenticator_check(authenticator_t *authenticator, const http_request_t *request,
                         authenticated_fn *done, void *context);
/* Tokens may have changed. */
void authenticator_forget(authenticator_t *authenticator);
