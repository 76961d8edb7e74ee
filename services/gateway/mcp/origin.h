/* Keeps other sites' pages from reaching the endpoint through a browser, DNS rebinding included. */
#pragma once

#include "common/base/problem.h"
#include "common/base/settings.h"

/* `host` and `origin` are those headers, or "". A trusted name is a loopback one or is among the
 * allowed hosts. A gateway on loopback takes no other Host, and an Origin must be the request's
 * own host, and trusted. */
MUST_CHECK Problem *origin_check(arena_t *arena, const settings_t *settings, const char *host,
                                 const char *origin);
