#include "services/launcher/execution/tombstones.h"

#include "common/base/memory.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 64
};

/* Open addressing, at most half full. Zero marks a free place. */
typedef struct {
    uint64_t *hashes;
    size_t capacity;
    size_t count;
} set_t;

/* Whole sets are dropped, so no entry needs a time of its own. */
struct tombstones {
    set_t newer;
    set_t older;
    int64_t older_closed_ms;
    int64_t keep_ms;
    unsigned char key[crypto_shorthash_KEYBYTES];
};

/* Where the hash is, or would go. */
static uint64_t *place_of(const set_t *set, uint64_t hash)
{
    size_t index = (hash >> 1) & (set->capacity - 1);
    while (set->hashes[index] && set->hashes[index] != hash) {
        index = (index + 1) & (set->capacity - 1);
    }
    return &set->hashes[index];
}

static bool set_has(const set_t *set, uint64_t hash)
{
    return set->count && *place_of(set, hash);
}

static void set_grow(set_t *set)
{
    set_t larger = {.capacity = set->capacity ? 2 * set->capacity : SMALLEST_CAPACITY,
                    .count = set->count};
    larger.hashes = memory_new(larger.capacity * sizeof *larger.hashes);
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->hashes[i]) {
            *place_of(&larger, set->hashes[i]) = set->hashes[i];
        }
    }
    free(set->hashes);
    *set = larger;
}

static uint64_t hash_of(const tombstones_t *tombstones, const char *name)
{
    uint64_t hash = 0;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name),
                     tombstones->key);
    return hash | 1;
}

tombstones_t *tombstones_new(int64_t keep_ms)
{
    tombstones_t *tombstones = memory_new(sizeof *tombstones);
    tombstones->keep_ms = keep_ms;
    crypto_shorthash_keygen(tombstones->key);
    return tombstones;
}

void tombstones_destroy(tombstones_t **tombstones)
{
    if (*tombstones) {
        free((*tombstones)->newer.hashes);
        free((*tombstones)->older.hashes);
        free(*tombstones);
        *tombstones = NULL;
    }
}

void tombstones_add(tombstones_t *tombstones, const char *name, int64_t now_ms)
{
    set_t *newer = &tombstones->newer;
    if (now_ms - tombstones->older_closed_ms > tombstones->keep_ms) {
        free(tombstones->older.hashes);
        tombstones->older = *newer;
        tombstones->older_closed_ms = now_ms;
        *newer = (set_t){0};
    }
    if (2 * newer->count >= newer->capacity) {
        set_grow(newer);
    }
    uint64_t hash = hash_of(tombstones, name);
    *place_of(newer, hash) = hash;
    newer->count++;
}

bool tombstones_have(const tombstones_t *tombstones, const char *name)
{
    uint64_t hash = hash_of(tombstones, name);
    return set_has(&tombstones->newer, hash) || set_has(&tombstones->older, hash);
}
