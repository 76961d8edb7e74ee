/* The names of executions that have ended, so that a late Start cannot run one again. A storm ends
 * thousands a second, so each is kept only as a keyed 64-bit hash. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tombstones tombstones_t;

/* Each name is remembered for at least `keep_ms`. */
tombstones_t *tombstones_new(int64_t keep_ms);
void tombstones_destroy(tombstones_t **tombstones);

void tombstones_add(tombstones_t *tombstones, const char *name, int64_t now_ms);
bool tombstones_have(const tombstones_t *tombstones, const char *name);
