/* The simulated disk keeps no spare checkouts. */
#include "services/launcher/git/spare_checkouts.h"

spare_checkouts_t *workbenches_spares(UNUSED const workbenches_t *workbenches)
{
    return NULL;
}

void spare_checkouts_tend(UNUSED spare_checkouts_t *spares, UNUSED bool is_lull)
{
}

void spare_checkouts_interrupt(UNUSED spare_checkouts_t *spares)
{
}

void spare_checkouts_describe(UNUSED const spare_checkouts_t *spares, UNUSED arena_t *arena,
                              UNUSED Renewal *renewal)
{
}

void spare_checkouts_discard(UNUSED spare_checkouts_t *spares, UNUSED const Spare *which)
{
}
