/* Work on checkouts that belongs to no execution: shelving, restoring and answering queries. */
#pragma once

#include "services/launcher/host.h"

typedef struct errands errands_t;

errands_t *errands_new(const host_t *host);
/* Only after the workbenches, which may still call back. */
void errands_destroy(errands_t **errands);

/* Reports Arranged on success. A repeat of an errand that is under way does nothing. */
void errands_arrange(errands_t *errands, const Order *order);
void errands_answer(errands_t *errands, const char *engine, const Query *query);
