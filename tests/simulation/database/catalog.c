/* The statements of store/catalog_store.c. The catalog is the one in `simulation.world`. */
#include "common/base/proto.h"
#include "tests/simulation/database/statements.h"

/* As it is now: the operator may change it before the client reads the result. */
static progress_t give_copies(db_query_t *query, const void *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const void *row = ((const void *const *)rows)[i];
        query_give(query, (result_t){.message = proto_copy(query->arena, row), .integers[0] = 1});
    }
    return STATEMENT_DONE;
}

#define GIVE_LIST(query, message, list) give_copies(query, (message)->list, (message)->n_##list)

static progress_t share_catalog(transaction_t *transaction, UNUSED db_query_t *query)
{
    transaction->shares_catalog = true;
    return STATEMENT_DONE;
}

static progress_t require_revision(UNUSED transaction_t *transaction, db_query_t *query)
{
    bool current =
        simulation.world->catalog->deployment->catalog_revision == query->parameters[0].integer;
    REACHED_IF(!current, CATALOG_CONFLICT);
    return current ? STATEMENT_DONE : STATEMENT_CONFLICT;
}

static progress_t select_deployment(UNUSED transaction_t *transaction, db_query_t *query)
{
    return give_copies(query, &simulation.world->catalog->deployment, 1);
}

static progress_t select_workspaces(UNUSED transaction_t *transaction, db_query_t *query)
{
    return GIVE_LIST(query, simulation.world->catalog, workspaces);
}

static progress_t select_workflows(UNUSED transaction_t *transaction, db_query_t *query)
{
    Workflow *without_steps = proto_copy_shallow(query->arena, simulation.world->workflow);
    without_steps->n_steps = 0;
    return give_copies(query, &without_steps, 1);
}

static progress_t select_steps(UNUSED transaction_t *transaction, db_query_t *query)
{
    return GIVE_LIST(query, simulation.world->workflow, steps);
}

static progress_t select_repositories(UNUSED transaction_t *transaction, db_query_t *query)
{
    return GIVE_LIST(query, simulation.world->catalog, repositories);
}

static progress_t select_profiles(UNUSED transaction_t *transaction, db_query_t *query)
{
    return GIVE_LIST(query, simulation.world->catalog, agent_profiles);
}

static progress_t select_controls(UNUSED transaction_t *transaction, db_query_t *query)
{
    return GIVE_LIST(query, simulation.world->catalog, controls);
}

/* The database is never restored, so it has one history. */
static progress_t notice_restore(UNUSED transaction_t *transaction, db_query_t *query)
{
    query_give(query, (result_t){.texts[1] = "the only history"});
    return STATEMENT_DONE;
}

const model_t CATALOG_MODELS[] = {
    {"notice_restore($1)", notice_restore},
    {"pg_advisory_xact_lock_shared", share_catalog},
    {"FROM deployment WHERE catalog_revision <> $1", require_revision},
    {"SELECT * FROM deployment", select_deployment},
    {"SELECT * FROM workspaces", select_workspaces},
    {"SELECT * FROM workflows", select_workflows},
    {"SELECT w.place, s.*", select_steps},
    {"SELECT * FROM repositories", select_repositories},
    {"SELECT * FROM agent_profiles", select_profiles},
    {"SELECT * FROM controls WHERE ended_at IS NULL", select_controls},
    {"SELECT * FROM webhooks", ignore_statement},
    {"SELECT * FROM plugin_views", ignore_statement},
    {0},
};
