/* Requests that travel over the bus: packed by the server that took them, served by another. */
#pragma once

#include "common/http/http.h"
#include "proto/bus.pb-c.h"

/* Lives in the request's arena, and has no id yet. */
RelayedRequest *http_pack_request(const http_request_t *request);
void http_answer_relayed(http_request_t *request, const RelayedResponse *response);

/* The response has the request's id and launcher, and lasts only for the call. */
typedef void http_relay_fn(void *context, const char *peer, const RelayedResponse *response);

/* Gives the request to the server's handler, with `relay_id` set. Copies its arguments. */
void http_serve_relayed(http_t *http, const RelayedRequest *request, const char *peer,
                        http_relay_fn *respond, void *context);
