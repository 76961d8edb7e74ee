/* The folder in which listeners put their sockets and diallers find them. */
#pragma once

#include "common/bus/bus.h"

typedef struct door door_t;

/* Makes the folder if need be. Exits with a message if it cannot be used. */
door_t *door_open(const char *bus_dir, bus_door_t which);
void door_close(door_t **door);

/* Takes the name for as long as the door is open, and clears away dead listeners' sockets.
 * ZeroMQ alone would let a second listener take over the first one's path. */
MUST_CHECK bool door_claim(door_t *door, const char *name);

const char *door_endpoint(const door_t *door, arena_t *arena, const char *name);
/* The names of the sockets that are there now. */
const char **door_listeners(const door_t *door, arena_t *arena, size_t *count);
