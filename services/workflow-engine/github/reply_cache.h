/* Replies by address, for conditional requests, which GitHub does not count against its limit.
 * An entry is only ever used once GitHub has said that it is still current. */
#pragma once

#include "common/http-client/transport.h"

enum {
    REPLY_CACHE_MAX_BYTES = 4 << 20
};

typedef struct reply_cache reply_cache_t;

reply_cache_t *reply_cache_new(void);
void reply_cache_destroy(reply_cache_t **cache);

/* Keeps a reply that has an ETag, and forgets those that were used longest ago to make room. */
void reply_cache_put(reply_cache_t *cache, const char *url, const http_reply_t *reply);
/* A copy of its status, ETag, link and body, or NULL. */
const http_reply_t *reply_cache_get(reply_cache_t *cache, arena_t *arena, const char *url);
