/* Answers the queries that are about no task: checks, and the output behind a failure. */
#pragma once

#include "services/launcher/host.h"

typedef struct diagnostics diagnostics_t;

diagnostics_t *diagnostics_new(const host_t *host);
/* Only after the workbenches, which may still call back. */
void diagnostics_destroy(diagnostics_t **diagnostics);

/* False if the query is of another kind. A repeat of one that is under way does nothing. */
bool diagnostics_answer(diagnostics_t *diagnostics, const char *engine, const Query *query);
