/* Commands that change the catalog, one at a time. Each commits in one transaction under the
 * exclusive catalog lock, on a connection of the configurator's own. */
#pragma once

#include "common/service/service.h"
#include "proto/bus.pb-c.h"

typedef struct configurator configurator_t;

typedef struct {
    /* The schema is current and the workspace `default` exists. Called once. */
    void (*on_ready)(void *context);
    /* A change has committed. Called before its reply. */
    void (*on_changed)(void *context);
    void (*on_reply)(void *context, const char *peer, const Reply *reply);
    void *context;
} configurator_handlers_t;

/* Starts by migrating the database, and keeps trying until it can. */
configurator_t *configurator_new(const service_t *service, configurator_handlers_t handlers);
void configurator_destroy(configurator_t **configurator);

/* Copies its arguments. Every command is answered, an unknown one with a problem. */
void configurator_submit(configurator_t *configurator, const char *peer, const Command *command);
