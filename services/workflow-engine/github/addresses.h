/* The addresses that requests go to. Nothing here does I/O. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

/* The API's address without a final slash. NULL unless it is an http or https URL with no
 * credentials, query or fragment. */
const char *address_of_api(arena_t *arena, const char *setting);
/* Where a redirect or a link leads from `current`. NULL if that is nowhere we go: a scheme other
 * than http and https, a step down from https, or an address with credentials. */
const char *address_resolve(arena_t *arena, const char *current, const char *reference);
/* Scheme, host and port are all the same. */
bool address_same_origin(arena_t *arena, const char *left, const char *right);
/* The reference that a Link header gives as rel="next", or NULL. */
const char *address_of_next_page(arena_t *arena, const char *link);
/* Percent-encoded, for a query. */
const char *address_escape(arena_t *arena, const char *text);
/* Whether the API is on that git host, or on its `api.` twin. Ports do not count. */
bool address_is_api_of(const char *api_url, const char *git_host);
