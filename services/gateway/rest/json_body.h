/* Parses a request's body, whatever its Content-Type says. */
#pragma once

#include "common/json/transcoder.h"

/* Sets `object`, which the caller releases, or returns a problem that says where the JSON breaks.
 * A byte-order mark is skipped, and a blank body is an empty object. */
MUST_CHECK Problem *json_body_parse(arena_t *arena, const buffer_t *body, json_t **object);
