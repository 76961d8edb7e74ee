/* Gathers a request's path, query and body into its operation's message. */
#pragma once

#include "services/gateway/calls/call.h"
#include "services/gateway/rest/route.h"

/* Sets the call's `request` and `given`. */
MUST_CHECK Problem *binding_read(call_t *call, const route_t *route, const http_request_t *request);
