/* Keeps a launcher, and so every agent, away from the instance's secrets.
 *
 * A mount namespace covers them, sockets included. A user namespace inside it takes away the right
 * to lift those covers, and the right to look into any process outside: its environment, its
 * memory, its descriptors and its view of the files. Children inherit both at no cost. */
#pragma once

#include "services/cli/up/home.h"

/* Confines this process, which must have one thread, for good. */
MUST_CHECK Problem *confinement_enter(arena_t *arena, const home_t *home);
/* Tries it in a child. If the system refuses, warns the user and returns false. */
bool confinement_available(const home_t *home);
