/* A join token tells a launcher the engines' public key, and lets it enrol its own. It is signed
 * with the bus secret, so it can be made before anything runs. Its row, which holds no secret,
 * says whether it is still good. */
#pragma once

#include "common/bus/keys.h"

#define JOIN_TOKEN_PREFIX "slipway_join_"

typedef struct {
    const char *id;
    /* Made offline, so it gets its row when it is first used. Any other is void without one. */
    bool offline;
    bus_key_t engine_key;
} join_claims_t;

/* `id` is a valid one. */
const char *join_token_make(arena_t *arena, const char *secret, const char *id, bool offline);
/* Reads what a token claims, and checks only its form. */
MUST_CHECK bool join_token_read(arena_t *arena, const char *token, join_claims_t *claims);
/* Also checks that it was made with this secret. */
MUST_CHECK bool join_token_verify(arena_t *arena, const char *secret, const char *token,
                                  join_claims_t *claims);
