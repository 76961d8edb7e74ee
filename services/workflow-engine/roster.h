/* The live launchers as this engine last read them, and their leases. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/workflow-engine/engine.h"
#include "services/workflow-engine/rules/decide.h"

typedef struct roster roster_t;

roster_t *roster_new(engine_t *engine);
void roster_destroy(roster_t **roster);

/* In order of id. They last until the next update. */
LauncherRecord *const *roster_launchers(const roster_t *roster, size_t *count);
/* Takes the rows of launcher_store_read. */
void roster_update(roster_t *roster, const db_query_t *launchers);
/* Adds a committed difference in `used_slots`. Other engines' show at the next update. */
void roster_use_slots(roster_t *roster, int64_t epoch, int32_t difference);
/* The launcher has made a checkout, so it now has a clone that makes the next one quick. */
void roster_note_repository(roster_t *roster, int64_t epoch, const char *repository_id);

/* The name that a launcher wants, made fit to store. If another live launcher has it, the end of
 * `launcher_id`, which is a valid id, is added. */
const char *roster_name_for(const roster_t *roster, arena_t *arena, const char *launcher_id,
                            const char *wanted);
/* Commits the renewal, and answers it with a Lease. */
void roster_renew(roster_t *roster, const char *peer, const Renewal *renewal);
/* Ends each epoch whose counter this engine has watched stand still for longer than its lease. */
void roster_expire(roster_t *roster, db_batch_t *batch);
/* While the database is away nobody can renew, so that time must not count. */
void roster_restart_watch(roster_t *roster);
/* Fills in how long this engine has watched, and which launchers it has lately seen leave. */
void roster_describe_watch(const roster_t *roster, arena_t *arena, moment_t *moment);
