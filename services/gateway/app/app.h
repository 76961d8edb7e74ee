/* Serves the web app: one page at each of its addresses, and the files that the page loads. */
#pragma once

#include "common/http/http.h"

bool app_has(const char *path);
/* The request's path must be one that app_has. */
void app_serve(http_request_t *request);
