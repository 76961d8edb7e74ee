#include "services/workflow-engine/store/catalog_store.h"

#include "common/base/proto.h"

/* An advisory lock, because sharing a row lock between engines writes to the row. */
#define CATALOG_LOCK "1936484720, 2"

const db_statement_t LOCK_CATALOG_FOR_CHANGE = {.sql = "SELECT pg_advisory_xact_lock(" CATALOG_LOCK
                                                       ")"};

const db_statement_t RAISE_CATALOG_REVISION = {
    .sql = "UPDATE deployment SET catalog_revision = catalog_revision + 1"};

static const db_statement_t SHARE_CATALOG = {
    .sql = "SELECT pg_advisory_xact_lock_shared(" CATALOG_LOCK ")"};

static const db_statement_t REQUIRE_REVISION = {
    .sql = "SELECT require(false, 'the catalog') FROM deployment WHERE catalog_revision <> $1"};

static const db_statement_t SELECT_DEPLOYMENT = {.sql = "SELECT * FROM deployment"};
static const db_statement_t SELECT_WORKSPACES = {.sql = "SELECT * FROM workspaces ORDER BY id"};
static const db_statement_t SELECT_WORKFLOWS = {.sql = "SELECT * FROM workflows ORDER BY id"};
static const db_statement_t SELECT_REPOSITORIES = {.sql = "SELECT * FROM repositories ORDER BY id"};
static const db_statement_t SELECT_PROFILES = {.sql = "SELECT * FROM agent_profiles ORDER BY id"};
static const db_statement_t SELECT_VIEWS = {.sql = "SELECT * FROM plugin_views ORDER BY id"};
static const db_statement_t SELECT_CONTROLS = {
    .sql = "SELECT * FROM controls WHERE ended_at IS NULL ORDER BY id"};
static const db_statement_t SELECT_WEBHOOKS = {.sql = "SELECT * FROM webhooks ORDER BY id"};

/* The first column is the place of the step's workflow in SELECT_WORKFLOWS, from 1. */
static const db_statement_t SELECT_STEPS = {
    .sql = "SELECT w.place, s.*"
           "  FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM workflows) w"
           "  JOIN workflow_steps s ON s.workflow_id = w.id"
           " ORDER BY s.position"};

struct catalog_reader {
    const db_query_t *deployment;
    const db_query_t *workspaces;
    const db_query_t *workflows;
    const db_query_t *steps;
    const db_query_t *repositories;
    const db_query_t *profiles;
    const db_query_t *views;
    const db_query_t *webhooks;
    const db_query_t *controls;
};

void catalog_store_require(db_batch_t *batch, int64_t revision)
{
    /* Two statements, so that the second sees what was committed while the first waited. */
    db_add(batch, &SHARE_CATALOG);
    db_bind_integer(db_add(batch, &REQUIRE_REVISION), revision);
}

catalog_reader_t *catalog_reader_add(db_batch_t *batch)
{
    catalog_reader_t *reader = ARENA_NEW(db_batch_arena(batch), catalog_reader_t);
    reader->deployment = db_add(batch, &SELECT_DEPLOYMENT);
    reader->workspaces = db_add(batch, &SELECT_WORKSPACES);
    reader->workflows = db_add(batch, &SELECT_WORKFLOWS);
    reader->steps = db_add(batch, &SELECT_STEPS);
    reader->repositories = db_add(batch, &SELECT_REPOSITORIES);
    reader->profiles = db_add(batch, &SELECT_PROFILES);
    reader->views = db_add(batch, &SELECT_VIEWS);
    reader->webhooks = db_add(batch, &SELECT_WEBHOOKS);
    reader->controls = db_add(batch, &SELECT_CONTROLS);
    return reader;
}

Catalog *catalog_reader_catalog(const catalog_reader_t *reader, arena_t *arena)
{
    Catalog *catalog = PROTO_NEW(arena, catalog);
    catalog->deployment = db_row(reader->deployment, 0, arena, &deployment__descriptor);
    catalog->workspaces = db_rows(reader->workspaces, arena, &workspace__descriptor);
    catalog->n_workspaces = db_row_count(reader->workspaces);
    catalog->workflows = db_rows(reader->workflows, arena, &workflow__descriptor);
    catalog->n_workflows = db_row_count(reader->workflows);
    catalog->repositories = db_rows(reader->repositories, arena, &repository__descriptor);
    catalog->n_repositories = db_row_count(reader->repositories);
    catalog->agent_profiles = db_rows(reader->profiles, arena, &agent_profile__descriptor);
    catalog->n_agent_profiles = db_row_count(reader->profiles);
    catalog->plugin_views = db_rows(reader->views, arena, &plugin_view__descriptor);
    catalog->n_plugin_views = db_row_count(reader->views);
    catalog->webhooks = db_rows(reader->webhooks, arena, &webhook__descriptor);
    catalog->n_webhooks = db_row_count(reader->webhooks);
    catalog->controls = db_rows(reader->controls, arena, &control__descriptor);
    catalog->n_controls = db_row_count(reader->controls);

    Step **steps = db_rows(reader->steps, arena, &step__descriptor);
    for (size_t row = 0; row < db_row_count(reader->steps); row++) {
        Workflow *workflow = catalog->workflows[db_integer(reader->steps, row, 0) - 1];
        PROTO_PUSH(arena, workflow, steps, steps[row]);
    }
    return catalog;
}
