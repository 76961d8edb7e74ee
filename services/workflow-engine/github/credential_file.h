/* The operator's credentials: one file each, read whenever one is needed and never kept. */
#pragma once

#include "common/base/settings.h"
#include "proto/bus.pb-c.h"

/* Never NULL. One that cannot be used has only its name and `fault`, and the reason is logged. */
Credential *credential_read(arena_t *arena, const settings_t *settings, const char *name);
