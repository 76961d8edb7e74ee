/* Return addresses that a launcher cannot forge. Whatever an engine relays to a launcher names its
 * asker in a sealed form, which opens only for that launcher and that query. The engine keeps
 * nothing, and the answer may come back through another. */
#pragma once

#include "common/base/arena.h"

const char *seal_asker(arena_t *arena, const char *secret, const char *launcher_id,
                       const char *query_id, const char *asker);
/* The asker, which points into `sealed`; or NULL. */
const char *seal_open(arena_t *arena, const char *secret, const char *launcher_id,
                      const char *query_id, const char *sealed);
