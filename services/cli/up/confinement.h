/* Keeps a launcher, and so every agent, away from the instance's secrets.
 *
 * A mount namespace covers them, sockets included, and an IPC namespace hides the database's shared
 * memory. A user namespace inside those takes away the right to lift the covers, and the right to
 * look into any process outside: its environment, its memory, its descriptors and its view of the
 * files. Children inherit them all at no cost. */
#pragma once

#include "services/cli/up/home.h"

typedef struct confinement confinement_t;

/* Notes where the secrets are, and tries to hide them in a child. If the system refuses, warns the
 * user and returns NULL. */
const confinement_t *confinement_prepare(arena_t *arena, const home_t *home);
/* Confines this process, which must have one thread, for good. */
MUST_CHECK Problem *confinement_enter(arena_t *arena, const confinement_t *confinement);
