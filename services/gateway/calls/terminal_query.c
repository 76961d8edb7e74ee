#include "services/gateway/calls/terminal_query.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/calls/dispatcher.h"

#include <strings.h>

enum {
    MAX_INPUT_BYTES = 64 * 1024,
    MAX_CELLS = 1000
};

bool terminal_query_is_for(const call_t *call)
{
    const ProtobufCMessageDescriptor *type = call->operation->request;
    return type == &terminal_request__descriptor || type == &terminal_input_request__descriptor;
}

static Problem *check_cells(arena_t *arena, const char *field, int32_t count)
{
    if (count < 1 || count > MAX_CELLS) {
        return problem_invalid(arena, field, "a size needs \"%s\" from 1 to %d", field, MAX_CELLS);
    }
    return NULL;
}

static Problem *check_input(arena_t *arena, const TerminalInputRequest *input)
{
    if (input->data.len > MAX_INPUT_BYTES) {
        return problem_invalid(arena, "data", "\"data\" must have at most %d bytes",
                               MAX_INPUT_BYTES);
    }
    if (!input->columns && !input->rows) {
        return NULL;
    }
    Problem *problem = check_cells(arena, "columns", input->columns);
    return problem ? problem : check_cells(arena, "rows", input->rows);
}

static Problem *address(call_t *call, const TaskAggregate *task, Query *query)
{
    const char *named = proto_text(call->request, "session_id");
    const SessionRecord *session = NULL;
    for (size_t i = 0; i < task->n_sessions; i++) {
        const char *id = task->sessions[i]->id;
        if (strcasecmp(id, text_or(named, task->record->primary_session_id)) == 0) {
            session = task->sessions[i];
        }
    }
    if (!session && !text_empty(named)) {
        return problem_not_found(call->arena, "session_id", "session", named);
    }
    if (session && !session->terminal) {
        return problem_with_hint(
            problem_new(call->arena, 409, "no_terminal", "the session's agent has no terminal"),
            "Only an agent whose profile is of the kind passthrough has one.");
    }
    if (!session || text_empty(task->record->launcher_id)) {
        return problem_new(call->arena, 409, "not_started", "the task's agent has not started");
    }
    query->launcher_id = task->record->launcher_id;
    query->task_id = task->record->id;
    query->session_id = session->id;
    query->author = call->token->name;
    return NULL;
}

void terminal_query_send(call_t *call, const TaskAggregate *task)
{
    Query *query = PROTO_NEW(call->arena, query);
    bool is_input = call->operation->request == &terminal_input_request__descriptor;
    Problem *problem = is_input ? check_input(call->arena, call->request) : NULL;
    problem = problem ? problem : address(call, task, query);
    if (problem) {
        call_fail(call, problem);
    } else {
        dispatcher_send_query(call->gateway->dispatcher, call, query);
    }
}
