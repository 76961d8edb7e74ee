#include "services/gateway/diagnostics/fan_out.h"

#include "common/base/proto.h"
#include "services/gateway/calls/dispatcher.h"

/* A part may start an agent, and launches go on meanwhile. */
enum {
    MAX_UNANSWERED = 6
};

typedef struct {
    call_t call;
    fan_out_t *fan_out;
    part_t *part;
} branch_t;

fan_out_t *fan_out_new(call_t *call)
{
    fan_out_t *fan_out = ARENA_NEW(call->arena, fan_out_t);
    fan_out->call = call;
    return fan_out;
}

Query *fan_out_add(fan_out_t *fan_out, const LauncherRecord *launcher)
{
    arena_t *arena = fan_out->call->arena;
    part_t part = {PROTO_NEW(arena, query), .launcher_name = launcher ? launcher->name : ""};
    part.query->launcher_id = launcher ? launcher->id : "";
    ARENA_PUSH(arena, fan_out->parts, fan_out->count, part);
    return part.query;
}

static void advance(fan_out_t *fan_out);

static void on_answered(call_t *call, const Problem *problem, const void *result)
{
    const branch_t *branch = call->context;
    branch->part->problem = problem ? proto_copy(call->arena, problem) : NULL;
    branch->part->result = result;
    branch->fan_out->answered++;
    advance(branch->fan_out);
}

static void advance(fan_out_t *fan_out)
{
    while (fan_out->sent < fan_out->count && fan_out->sent - fan_out->answered < MAX_UNANSWERED) {
        branch_t *branch = ARENA_NEW(fan_out->call->arena, branch_t);
        *branch = (branch_t){*fan_out->call, fan_out, &fan_out->parts[fan_out->sent++]};
        branch->call.done = on_answered;
        branch->call.context = branch;
        dispatcher_send_query(branch->call.gateway->dispatcher, &branch->call, branch->part->query);
    }
    if (fan_out->answered == fan_out->count) {
        fan_out->done(fan_out);
    }
}

void fan_out_run(fan_out_t *fan_out, fan_out_done_fn *done)
{
    fan_out->done = done;
    advance(fan_out);
}
