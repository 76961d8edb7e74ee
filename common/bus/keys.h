/* The keys of the bus over TCP. Those of gateways, engines and projectors all come from the bus
 * secret, so any replica that has it can join. A launcher draws a key of its own. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    KEY_BYTES = 32,
    KEY_TEXT_SIZE = 2 * KEY_BYTES + 1,
    BUS_SECRET_LEAST_BYTES = 32
};

typedef struct {
    uint8_t bytes[KEY_BYTES];
} bus_key_t;

typedef struct {
    bus_key_t public_key;
    bus_key_t secret_key;
} key_pair_t;

/* What a dialler needs: its own keys, and the public key that the listener must prove. */
typedef struct {
    key_pair_t own;
    bus_key_t listener;
} bus_credentials_t;

/* Keys for different purposes tell nothing of each other, or of the secret. */
bus_key_t key_derive(const char *secret, const char *purpose);
key_pair_t key_pair_of(const bus_key_t *secret_key);
key_pair_t keys_of_listeners(const char *secret);
bus_credentials_t keys_of_services(const char *secret);

/* In hexadecimal. */
const char *key_format(arena_t *arena, const bus_key_t *key);
MUST_CHECK bool key_parse(const char *text, bus_key_t *key);
