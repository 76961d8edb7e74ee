#include "common/api/storm.h"
#include "common/base/proto.h"
#include "services/cli/storm/replay.h"

#include <string.h>

static const char *compose_prompt(const player_t *player, int prompt_number, size_t size)
{
    static const char FILLER[] = "\nThis line stands for a line of the prompt that was recorded.";
    const replay_t *replay = player->replay;
    buffer_t prompt = {0};
    script_begin(&prompt, player_number(player), prompt_number);
    for (size_t i = 0; i < player->plan->turn_count; i++) {
        const TraceTurn *turn = player->plan->turns[i].script;
        script_add_turn(&prompt, replay_scale_us(replay, turn->duration_ms) / 1000, turn);
    }
    if (prompt.size < size) {
        while (prompt.size < size) {
            buffer_append(&prompt, FILLER, strlen(FILLER));
        }
        buffer_truncate(&prompt, size);
    }
    return buffer_finish(&prompt, replay->scratch);
}

static void *describe_creation(const player_t *player)
{
    arena_t *arena = player->replay->scratch;
    const TraceTask *task = player->plan->task;
    CreateTaskRequest *request = PROTO_NEW(arena, create_task_request);
    request->workspace_id = player->replay->stage->workspace->id;
    request->title = stage_task_title(arena, player_number(player));
    request->external_id = request->title;
    request->description = compose_prompt(player, 0, (size_t)task->prompt_bytes);
    request->workflow_id = stage_workflow_name(arena, task->workflow_number);
    request->workflow_step_id = stage_step_name(arena, task->step_number);
    request->start_agent = task->start == TRACE_TASK__START__NOW;
    request->auto_start = task->start == TRACE_TASK__START__AUTO;
    request->priority = task->priority;
    if (task->repository_number) {
        TaskRepositoryRequest *row = PROTO_NEW(arena, task_repository_request);
        row->repository_id = stage_repository_name(arena, task->repository_number);
        row->base_branch = task->branch_number ? storm_branch_name(task->branch_number) : "";
        row->base_branch = task->base_missing ? "deleted" : row->base_branch;
        PROTO_PUSH(arena, request, repositories, row);
    }
    return request;
}

static void *describe_message(const player_t *player)
{
    arena_t *arena = player->replay->scratch;
    const planned_request_t *planned = player->request;
    SendMessageRequest *request = PROTO_NEW(arena, send_message_request);
    request->task_id = player->view.id;
    request->text = compose_prompt(player, planned->number, (size_t)planned->prompt_bytes);
    request->external_id = arena_printf(arena, "message-%d", planned->number);
    return request;
}

static void *describe_move(const player_t *player)
{
    arena_t *arena = player->replay->scratch;
    MoveTaskRequest *request = PROTO_NEW(arena, move_task_request);
    request->task_id = player->view.id;
    request->workflow_step_id = stage_step_name(arena, player->request->number);
    return request;
}

static void *describe_recovery(const player_t *player)
{
    RecoverTaskRequest *request = PROTO_NEW(player->replay->scratch, recover_task_request);
    int branch_number = player->plan->task->branch_number;
    request->task_id = player->view.id;
    request->error_stamp = player->before->error_stamp;
    request->action = "retry_launch";
    if (player->before->cause == FAILURE_FACTS__CAUSE__BRANCH_NOT_FOUND) {
        request->action = branch_number ? "pick_base_branch" : "retry_default";
        request->base_branch = branch_number ? storm_branch_name(branch_number) : "";
    }
    return request;
}

/* For a request that only names the task, which it does in its first field. */
static traffic_call_t name_task(const player_t *player, const char *operation,
                                const ProtobufCMessageDescriptor *type)
{
    void *request = proto_new(player->replay->scratch, type);
    *(const char **)proto_field(request, &type->fields[0]) = player->view.id;
    return (traffic_call_t){.operation = operation, .request = request};
}

traffic_call_t request_describe(const player_t *player)
{
    switch (player->request->kind) {
    case REQUEST_CREATE:
        return (traffic_call_t){.operation = "create_task", .request = describe_creation(player)};
    case REQUEST_MESSAGE:
        return (traffic_call_t){.operation = "message_task", .request = describe_message(player)};
    case REQUEST_MOVE:
        return (traffic_call_t){.operation = "move_task", .request = describe_move(player)};
    case REQUEST_RECOVER:
        return (traffic_call_t){.operation = "recover_task", .request = describe_recovery(player)};
    case REQUEST_START:
        return name_task(player, "start_task", &start_task_request__descriptor);
    case REQUEST_CANCEL:
        return name_task(player, "stop_task", &session_request__descriptor);
    default:
        return name_task(player, "archive_task", &task_request__descriptor);
    }
}
