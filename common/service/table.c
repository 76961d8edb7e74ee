#include "common/service/table.h"

#include <sodium.h>

static unsigned char hash_key[crypto_shorthash_KEYBYTES];
static bool hash_key_drawn;

static size_t seeded_hash(const void *key)
{
    uint64_t hash = 0;
    crypto_shorthash((unsigned char *)&hash, key, strlen(key), hash_key);
    return hash;
}

zhashx_t *table_new(void)
{
    if (!hash_key_drawn) {
        crypto_shorthash_keygen(hash_key);
        hash_key_drawn = true;
    }
    zhashx_t *table = zhashx_new();
    zhashx_set_key_hasher(table, seeded_hash);
    return table;
}

static void free_value(void **value)
{
    free(*value);
    *value = NULL;
}

zhashx_t *table_new_owning(void)
{
    zhashx_t *table = table_new();
    zhashx_set_destructor(table, free_value);
    return table;
}
