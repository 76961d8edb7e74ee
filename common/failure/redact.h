/* Takes credentials out of what git or an agent printed, on its way to the log. */
#pragma once

#include "common/base/arena.h"

/* Shorter values, such as "1", would blot out ordinary text and are no secret. */
enum {
    REDACT_MIN_SECRET_BYTES = 4
};

/* Puts "[redacted]" in place of the user-info of URLs, authorization and cookie headers, tokens of
 * well-known shapes, the values of keys named like secrets, private keys, and each line of the
 * `known_secrets`. Text that cannot be searched within the limits is redacted whole.
 *
 * Pass whole lines: a secret that is split between two calls is not recognised. */
const char *redact(arena_t *arena, const char *text, const char *const *known_secrets,
                   size_t count);
