/* Files that are checked out before their task exists: at most one set for each repository in use.
 *
 * Only memory says which are whole, so a new launcher removes all that it finds. Each is made from
 * the clone alone, serves one checkout, and is replaced only after a checkout has succeeded. */
#pragma once

#include "services/launcher/git/checkout.h"

spare_checkouts_t *spare_checkouts_new(yard_t *yard);
/* After the yard's jobs. */
void spare_checkouts_destroy(spare_checkouts_t **spares);

/* Fills an attached checkout with the files of `commit`, or gives false and leaves it untouched. */
bool spare_checkouts_use(checkout_t *checkout, const char *commit);
/* The checkout is new and whole, so its repository is in use. */
void spare_checkouts_note_use(const checkout_t *checkout);

/* Discards what is over a limit, and in a lull takes one step towards the next spare. */
void spare_checkouts_tend(spare_checkouts_t *spares, bool is_lull);
/* Stops that step. A later lull begins it again. */
void spare_checkouts_interrupt(spare_checkouts_t *spares);

void spare_checkouts_describe(const spare_checkouts_t *spares, arena_t *arena, Renewal *renewal);
/* The one that was described so, or all if `which` is NULL. */
void spare_checkouts_discard(spare_checkouts_t *spares, const Spare *which);
