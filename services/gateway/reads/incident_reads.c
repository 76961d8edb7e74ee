/* Incidents and their retries. Reading an incident costs the same however many failures it has. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/incident_sql.h"
#include "services/gateway/reads/plain_reads.h"
#include "services/gateway/reads/reads.h"

#include <inttypes.h>

enum {
    DEFAULT_PAGE_ITEMS = 100
};

/* The launcher's name is looked up now, since a failure has none for a launcher that was gone. */
#define SELECT_INCIDENTS(which)                                                                    \
    "SELECT incident.id, workspace_id, category, cause, resource_kind, active_count,"              \
    "  recovering_count, storm, newest.*,"                                                         \
    "  coalesce((SELECT name FROM launchers WHERE id = launcher_id), launcher_id::text, resource)" \
    "    AS resource,"                                                                             \
    "  (SELECT name FROM workspaces WHERE id = workspace_id) AS workspace_name,"                   \
    "  (SELECT min(first_occurred_at) FROM incident_failures WHERE incident_id = incident.id)"     \
    "    AS first_occurred_at,"                                                                    \
    "  (SELECT id FROM incident_retries WHERE incident_id = incident.id ORDER BY id DESC LIMIT 1)" \
    "    AS retry_id"                                                                              \
    " FROM (SELECT * FROM incidents " which ") incident, LATERAL ("                                \
    "  SELECT member.occurred_at AS last_occurred_at, message, hint, stamp"                        \
    "  FROM incident_failures member " JOIN_MEMBERS_STATE " WHERE incident_id = incident.id"       \
    "  ORDER BY member.occurred_at DESC LIMIT 1) newest"                                           \
    " ORDER BY active_count DESC, incident.id"

/* $1: a workspace, or NULL for all; $2: how many to pass over; $3: the limit. */
static const db_statement_t LIST_INCIDENTS = {
    .sql = SELECT_INCIDENTS(
        "WHERE ($1::uuid IS NULL AND NOT storm) OR workspace_id = $1"
        " OR ($1 IS NOT NULL AND workspace_id IS NULL AND EXISTS ("
        "  SELECT FROM incident_failures WHERE incident_id = incidents.id AND workspace_id = $1))"
        " ORDER BY active_count DESC, id OFFSET $2::bigint LIMIT $3::bigint")};

static const db_statement_t GET_INCIDENT = {.sql = SELECT_INCIDENTS("WHERE id = $1::uuid")};

static const db_statement_t FIND_INCIDENT = {.sql = "SELECT FROM incidents WHERE id = $1::uuid"};

/* Each row is read twice: as an IncidentTask and as its Failure. */
static const db_statement_t LIST_TASKS = {
    .sql = "SELECT member.failure_id, member.workspace_id, state.*,"
           "  (SELECT title FROM tasks WHERE id = member.task_id)"
           " FROM incident_failures member " JOIN_MEMBERS_STATE
           " WHERE incident_id = $1::uuid AND member.failure_id >"
           "  coalesce($2::uuid, '" ID_BEFORE_ALL "')"
           " ORDER BY member.failure_id LIMIT $3::bigint"};

static const db_statement_t GET_RETRY = {.sql = SELECT_INCIDENT_RETRIES "retry.id = $1::uuid"};

static const db_statement_t FIND_RETRY = {.sql =
                                              "SELECT FROM incident_retries WHERE id = $1::uuid"};

static const db_statement_t LIST_OUTCOMES = {
    .sql =
        "SELECT page.* FROM incident_retries retry, LATERAL ("
        "  SELECT * FROM " OUTCOMES_OF_RETRY " WHERE seq > $2::bigint ORDER BY seq LIMIT $3::bigint"
        ") page WHERE retry.id = $1::uuid ORDER BY seq"};

/* Counts change from moment to moment, so this list's cursor is only a place in it. */
static void on_incidents(read_t *read)
{
    arena_t *arena = read->call->arena;
    const page_t *page = read->state;
    IncidentList *list = PROTO_NEW(arena, incident_list);
    list->incidents = db_rows(read->rows, arena, &incident__descriptor);
    list->n_incidents = page_count(page, read->rows);
    if (db_row_count(read->rows) > list->n_incidents) {
        list->next_cursor = arena_printf(arena, "%" PRId64, page->after_seq + page->limit);
    }
    call_succeed(read->call, list);
}

static void find_incidents(read_t *read)
{
    page_t *page = read->state;
    page->after_seq = page->after_seq > 0 ? page->after_seq : 0;
    read->rows = read_add(read, &LIST_INCIDENTS);
    db_bind_id(read->rows, text_or(read->workspace_id, ""));
    db_bind_integer(read->rows, page->after_seq);
    page_bind_limit(page, read->rows);
    read_submit(read, on_incidents);
}

void read_incidents(read_t *read)
{
    read->state = ARENA_NEW(read->call->arena, page_t);
    if (!page_read(read->call, PAGE_BY_SEQ, DEFAULT_PAGE_ITEMS, read->state)) {
        return;
    }
    if (text_empty(proto_text(read->call->request, "workspace_id"))) {
        find_incidents(read);
    } else {
        read_in_workspace(read, find_incidents);
    }
}

void read_incident(read_t *read)
{
    read_one(read, &GET_INCIDENT, "incident");
}

void read_incident_retry(read_t *read)
{
    read_one(read, &GET_RETRY, "retry");
}

static void on_tasks(read_t *read)
{
    arena_t *arena = read->call->arena;
    IncidentTaskList *list = read_parts_page(read);
    if (list) {
        for (size_t i = 0; i < list->n_tasks; i++) {
            list->tasks[i]->failure = db_row(read->rows, i, arena, &failure__descriptor);
        }
        call_succeed(read->call, list);
    }
}

void read_incident_tasks(read_t *read)
{
    static const parts_t TASKS = {"incident", &FIND_INCIDENT, &LIST_TASKS, PAGE_BY_ID};
    if (read_parts_add(read, &TASKS)) {
        read_submit(read, on_tasks);
    }
}

void read_retry_outcomes(read_t *read)
{
    static const parts_t OUTCOMES = {"retry", &FIND_RETRY, &LIST_OUTCOMES, PAGE_BY_SEQ};
    if (read_parts_add(read, &OUTCOMES)) {
        read_submit(read, read_parts_answer);
    }
}
