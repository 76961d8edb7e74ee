/* The secrets of API tokens. Only their hashes are stored. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

/* Lets people and secret scanners tell what a leaked string is. */
#define TOKEN_SECRET_PREFIX "slipway_"

enum {
    TOKEN_HASH_BYTES = 32
};

typedef struct {
    uint8_t bytes[TOKEN_HASH_BYTES];
} token_hash_t;

/* The prefix and 256 random bits in hexadecimal. */
const char *token_secret_new(arena_t *arena);
/* BLAKE2b. A secret is too random to guess, so a fast hash without salt is enough. */
token_hash_t token_secret_hash(const char *secret);
