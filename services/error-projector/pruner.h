/* Deletes old deliveries and the reports of old retries, a bounded number at a time. */
#pragma once

#include "common/db/db.h"
#include "common/service/service.h"

typedef struct pruner pruner_t;

/* It borrows the connection, which must be destroyed first. */
pruner_t *pruner_new(const service_t *service, db_t *db);
void pruner_destroy(pruner_t **pruner);

/* Call it once the schema exists. Later calls do nothing. */
void pruner_start(pruner_t *pruner);
