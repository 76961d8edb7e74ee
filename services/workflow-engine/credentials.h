/* Launchers hold no repository's credential. It travels with the one message that needs it, and
 * then only the part that suits the repository's address. */
#pragma once

#include "common/base/settings.h"
#include "proto/bus.pb-c.h"

void credentials_add_to_order(arena_t *arena, const settings_t *settings, Order *order);
/* Gives the query itself if it needs none, and otherwise a copy. */
const Query *credentials_add_to_query(arena_t *arena, const settings_t *settings,
                                      const Query *query);
