/* Everything that the gateway serves over HTTP: the API, and the few pages that need no token. */
#pragma once

#include "common/http/http.h"

/* The context is the gateway_t. */
http_handler_fn site_serve;
