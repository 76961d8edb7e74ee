/* The REST API: authenticates, routes, and turns a request into a call. */
#pragma once

#include "common/http/http.h"
#include "services/gateway/gateway.h"

/* For a request whose path starts with API_PREFIX. */
void rest_serve(gateway_t *gateway, http_request_t *request);

/* 404, or 405 if the path has `allowed` methods. */
void rest_refuse_route(http_request_t *request, const char *allowed);
