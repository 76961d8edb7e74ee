/* Who a launcher is. It is kept in the launcher's folder, beside the checkouts that it names. */
#pragma once

#include "common/base/id.h"

typedef struct {
    const char *folder; /* absolute */
    int lock_descriptor;
    char id[ID_TEXT_SIZE];
    int64_t incarnation;
} identity_t;

/* Makes and locks the folder. A predecessor's guardian holds the lock until its agents are dead,
 * so this waits a little. Exits with a message if the folder cannot be used. */
identity_t identity_open(arena_t *arena, const char *folder);
/* Raises the incarnation, durably. False, with a line in the log, if the disk refused. */
MUST_CHECK bool identity_advance(identity_t *identity);
/* Replaces a one-line file of the folder, durably and for its owner alone. Fails in the same way.
 */
MUST_CHECK bool identity_store(const char *folder, const char *name, const char *line);
