/* Calls that are under way while the program also waits for its own input. */
#pragma once

#include "services/cli/client/client.h"

typedef struct background background_t;

/* It has `lane_count` lanes, each for one call at a time. The client must outlive it. */
background_t *background_new(client_t *client, size_t lane_count);
void background_destroy(background_t **background);

bool background_is_busy(const background_t *background, size_t lane);
/* Copies what it needs of the request. The call is never repeated. */
void background_begin(background_t *background, size_t lane, const char *operation, void *request);
/* Waits for progress, the timeout, or input on `descriptor` unless that is -1. True on input. */
bool background_wait(background_t *background, int descriptor, int timeout_ms);
/* False until the lane's call has ended. Then it sets `problem`, or fills the message `result`. */
bool background_take(background_t *background, size_t lane, arena_t *arena, void *result,
                     Problem **problem);
