#include "services/gateway/calls/agents.h"

#include "common/api/agent_token.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/records.pb-c.h"

#include <sodium.h>
#include <string.h>

/* A lost launcher's epoch ends before its sessions' rows say so, and a revoked one's key before
 * its epoch. */
static const db_statement_t FIND_LIVE_EXECUTION = {
    .sql = "SELECT task.workspace_id, task.workflow_id,"
           "       (SELECT name FROM workflows WHERE id = task.workflow_id),"
           "       (SELECT name FROM agent_profiles WHERE id = session.agent_profile_id),"
           "       (SELECT agent_token_key FROM deployment WHERE single)"
           "  FROM sessions AS session JOIN tasks AS task ON task.id = session.task_id"
           " WHERE session.task_id = $1 AND session.id = $2"
           "   AND session.execution_number = $3 AND session.launcher_epoch = $4"
           "   AND session.phase NOT IN ('dormant', 'stopping')"
           "   AND EXISTS (SELECT FROM launchers WHERE id = task.launcher_id AND epoch = $4)"
           "   AND NOT EXISTS (SELECT FROM launcher_keys"
           "                    WHERE id = task.launcher_id AND revoked_at IS NOT NULL)",
};

typedef struct {
    arena_t *arena;
    const char *secret;
    agent_t agent;
    db_query_t *found;
    authenticated_fn *done;
    void *context;
} lookup_t;

static void refuse(const lookup_t *lookup)
{
    lookup->done(lookup->context,
                 problem_new(lookup->arena, 401, "invalid_token",
                             "the agent's token is not this instance's, or its execution is over"),
                 NULL);
}

static bool is_signed(const lookup_t *lookup)
{
    const Deployment *deployment = db_row(lookup->found, 0, lookup->arena, &deployment__descriptor);
    const char *expected = agent_token_make(lookup->arena, deployment->agent_token_key,
                                            lookup->agent.task_id, &lookup->agent.stamp);
    size_t size = strlen(expected);
    return strlen(lookup->secret) == size && sodium_memcmp(expected, lookup->secret, size) == 0;
}

static void on_looked_up(void *context, db_outcome_t outcome)
{
    lookup_t *lookup = context;
    arena_t *arena = lookup->arena;
    if (outcome != DB_OK) {
        lookup->done(lookup->context, pool_problem(arena, outcome), NULL);
        return;
    }
    if (db_row_count(lookup->found) == 0 || !is_signed(lookup)) {
        refuse(lookup);
        return;
    }
    agent_t *agent = &lookup->agent;
    agent->token.role = TOKEN__ROLE__AGENT;
    agent->token.workspace_id = db_text(lookup->found, 0, 0, arena);
    agent->workflow_id = db_text(lookup->found, 0, 1, arena);
    agent->workflow_name = db_text(lookup->found, 0, 2, arena);
    agent->token.name = arena_printf(arena, "agent:%s", db_text(lookup->found, 0, 3, arena));
    lookup->done(lookup->context, NULL, &agent->token);
}

void agent_authenticate(pool_t *pool, arena_t *arena, const char *secret, authenticated_fn *done,
                        void *context)
{
    lookup_t *lookup = ARENA_NEW(arena, lookup_t);
    *lookup = (lookup_t){.arena = arena, .secret = secret, .done = done, .context = context};
    agent_t *agent = &lookup->agent;
    token__init(&agent->token);
    stamp__init(&agent->stamp);
    if (!agent_token_claims(arena, secret, &agent->task_id, &agent->stamp)) {
        refuse(lookup);
        return;
    }
    db_batch_t *batch = db_batch_new();
    lookup->found = db_add(batch, &FIND_LIVE_EXECUTION);
    db_bind_id(lookup->found, agent->task_id);
    db_bind_id(lookup->found, agent->stamp.session_id);
    db_bind_integer(lookup->found, agent->stamp.execution_number);
    db_bind_integer(lookup->found, agent->stamp.launcher_epoch);
    db_submit(pool_pick(pool), &batch, on_looked_up, lookup);
}

const agent_t *agent_of(const Token *token)
{
    return token->role == TOKEN__ROLE__AGENT ? (const agent_t *)token : NULL;
}

/* A workflow is the only object of the catalog whose operations are open to agents. */
const char *agent_own(const agent_t *agent, const char *field)
{
    if (text_equal(field, "task_id")) {
        return agent->task_id;
    }
    return text_equal(field, "id") ? agent->workflow_id : NULL;
}

Problem *agent_check_reach(const agent_t *agent, arena_t *arena, const void *request)
{
    const char *task = proto_text(request, "task_id");
    if (!text_empty(task) && !text_equal(task, agent->task_id)) {
        return problem_not_found(arena, "task_id", "task", task);
    }
    const char *workflow = proto_text(request, "id");
    if (!text_empty(workflow) && !text_equal(workflow, agent->workflow_id) &&
        !text_equal(workflow, agent->workflow_name)) {
        return problem_not_found(arena, "id", "workflow", workflow);
    }
    return NULL;
}
