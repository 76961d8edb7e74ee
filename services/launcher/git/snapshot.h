/* Commits of a checkout's files, made without touching its index, HEAD or branch. */
#pragma once

#include "services/launcher/git/checkout.h"

typedef struct {
    const char *head;
    const char *commit; /* `head`, with one more commit on it if `has_uncommitted` */
    bool has_uncommitted;
    place_t place; /* its index holds the commit's files */
} snapshot_t;

/* The same work always gives the same commit. With `skip_unreadable`, a file that git cannot add
 * is left out, instead of failing the job. */
bool snapshot_take(const checkout_t *checkout, bool skip_unreadable, snapshot_t *snapshot);
/* Commits the snapshot's index on top of it, if that has changed. Gives the result, or NULL. */
const char *snapshot_extend(const checkout_t *checkout, const snapshot_t *snapshot,
                            const char *message);
