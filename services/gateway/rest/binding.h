/* Gathers a request's path, query and body into its operation's message. */
#pragma once

#include "services/gateway/calls/call.h"
#include "services/gateway/rest/route.h"

#include <jansson.h>

/* Sets the call's `request` and `given`. */
MUST_CHECK Problem *binding_read(call_t *call, const route_t *route, const http_request_t *request);
/* Sets one field of the call's request, and notes that it was given. */
MUST_CHECK Problem *binding_take(call_t *call, const ProtobufCFieldDescriptor *field,
                                 const json_t *value);
