/* Hash tables keyed by text. Use czmq's zhashx functions on them. */
#pragma once

#include <czmq.h>

/* Its hash is seeded, so clients cannot choose keys that collide. It copies its keys. */
zhashx_t *table_new(void);
/* One that frees each value as it leaves. */
zhashx_t *table_new_owning(void);
