/* Which key may speak for which launcher. It guards the launchers' bus, and enrols newcomers. */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct keyring keyring_t;

keyring_t *keyring_new(engine_t *engine);
void keyring_destroy(keyring_t **keyring);

/* Takes the rows of key_store_read, and cuts off the launchers that they no longer admit. */
void keyring_update(keyring_t *keyring, const db_query_t *keys);
