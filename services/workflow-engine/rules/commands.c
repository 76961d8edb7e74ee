#include "services/workflow-engine/rules/commands.h"

#include "common/api/task_view.h"
#include "services/workflow-engine/rules/archive.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/permissions.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"

const char *command_task_id(const Command *command)
{
    const ProtobufCMessage *request = proto_oneof_message(command);
    if (command->request_case == COMMAND__REQUEST_CREATE_TASK) {
        return command->id;
    }
    bool names_task =
        request && protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "task_id");
    return names_task ? proto_text(request, "task_id") : NULL;
}

const char *command_request_key(arena_t *arena, const Command *command)
{
    if (command->request_case == COMMAND__REQUEST_MESSAGE_TASK &&
        !text_empty(command->message_task->external_id)) {
        return arena_printf(arena, "external:%s", command->message_task->external_id);
    }
    return command->id;
}

/* The gateway found the execution live, but it may have ended since. */
static Problem *check_agent_is_live(const decision_t *decision, const Actor *actor)
{
    const SessionRecord *session = task_session(decision->task, actor->session_id);
    if (session && session->execution_number == actor->execution_number &&
        session->phase != SESSION_RECORD__PHASE__DORMANT &&
        session->phase != SESSION_RECORD__PHASE__STOPPING) {
        return NULL;
    }
    return problem_new(decision->arena, 401, "invalid_token", "the agent's execution is over");
}

static bool within_reach(const TaskRecord *record, const Actor *actor)
{
    return actor_reaches_workspace(actor, record->workspace_id) &&
           (text_empty(actor->task_id) || text_equal(actor->task_id, record->id));
}

bool command_proceeds(decision_t *decision, const Command *command, bool task_present)
{
    outcome_t *outcome = decision->outcome;
    if (decision->input->first_refusal) {
        outcome->problem = decision->input->first_refusal;
        return false;
    }
    if (command->request_case == COMMAND__REQUEST_CREATE_TASK) {
        outcome->existed = decision->task && !text_equal(decision->record->id, command->id);
        if (!decision->task && decision->input->applied_before) {
            outcome->problem = problem_new(decision->arena, 410, "task_deleted",
                                           "the task was created, and has since been deleted");
        }
        return !decision->task && !outcome->problem;
    }
    bool reached = task_present && within_reach(decision->record, command->actor);
    if (reached && decision->input->applied_before) {
        const Message *first = decision->input->first_message;
        outcome->existed = first && !text_equal(first->id, command->id);
        return false;
    }
    if (reached && !decision->record->deleted_at) {
        return true;
    }
    /* A deletion that is sent again finds nothing, its own history included. */
    if (!command->repeated || command->request_case != COMMAND__REQUEST_DELETE_TASK) {
        outcome->problem =
            problem_not_found(decision->arena, "task_id", "task", command_task_id(command));
    }
    return false;
}

static Problem *task_move(decision_t *decision, const MoveTaskRequest *request)
{
    const Step *target = workflow_step(decision->workflow, request->workflow_step_id);
    if (!target) {
        return problem_not_found(decision->arena, "workflow_step_id", "step",
                                 request->workflow_step_id);
    }
    const SessionRecord *asker =
        task_session(decision->task, decision->input->command->actor->session_id);
    if (asker && session_in_turn(asker)) {
        decision->record->requested_step_id = target->id;
    } else {
        step_move(decision, target, EVENT__CAUSE__REQUEST);
    }
    return NULL;
}

static Problem *apply_to_unarchived(decision_t *decision, const Command *command)
{
    if (decision->record->archived_at) {
        return problem_with_hint(
            problem_new(decision->arena, 409, "task_archived", "the task is archived"),
            "Unarchive it first.");
    }
    if (!decision_by_agent(decision)) {
        decision->record->automatic_starts = 0;
    }
    switch (command->request_case) {
    case COMMAND__REQUEST_START_TASK:
        return task_start(decision, command->start_task);
    case COMMAND__REQUEST_MOVE_TASK:
        return task_move(decision, command->move_task);
    case COMMAND__REQUEST_MESSAGE_TASK:
        return task_send(decision, command->message_task);
    case COMMAND__REQUEST_ANSWER_PERMISSION:
        return permission_answer(decision, command->answer_permission);
    case COMMAND__REQUEST_CONTINUE_TASK:
        return task_continue(decision, command->continue_task);
    case COMMAND__REQUEST_RECOVER_TASK:
        return task_recover(decision, command->recover_task);
    case COMMAND__REQUEST_RELOCATE_TASK:
        return task_relocate(decision, command->relocate_task);
    case COMMAND__REQUEST_STEP_COMPLETE:
        step_signal(decision, command->step_complete->handoff);
        return NULL;
    case COMMAND__REQUEST_CREATE_TASK_PLAN:
        return plan_create(decision, command->create_task_plan);
    case COMMAND__REQUEST_UPDATE_TASK_PLAN:
        return plan_update(decision, command->update_task_plan);
    default:
        return problem_new(decision->arena, 501, "not_implemented",
                           "this engine does not know the operation");
    }
}

Problem *command_apply(decision_t *decision, const Command *command)
{
    Problem *problem =
        decision_by_agent(decision) ? check_agent_is_live(decision, command->actor) : NULL;
    if (problem) {
        return problem;
    }
    switch (command->request_case) {
    case COMMAND__REQUEST_UPDATE_TASK:
        return task_update(decision, command);
    case COMMAND__REQUEST_WITHDRAW_MESSAGE:
        return task_withdraw(decision, command->withdraw_message);
    case COMMAND__REQUEST_STOP_TASK:
        return task_cancel(decision, command->stop_task);
    case COMMAND__REQUEST_LINK_PULL_REQUEST:
        return task_link_pull_request(decision, command->link_pull_request->opened);
    case COMMAND__REQUEST_ARCHIVE_TASK:
        task_archive(decision, EVENT__CAUSE__REQUEST);
        return NULL;
    case COMMAND__REQUEST_UNARCHIVE_TASK:
        task_unarchive(decision);
        return NULL;
    case COMMAND__REQUEST_DELETE_TASK:
        task_delete(decision);
        return NULL;
    default:
        return apply_to_unarchived(decision, command);
    }
}

/* The message that a command sent or withdrew. */
static const Message *message_result(decision_t *decision, const char *message_id)
{
    const Message *message = decision->input->first_message;
    for (size_t i = 0; !message && i < decision->outcome->n_entries; i++) {
        if (text_equal(decision->outcome->entries[i]->id, message_id)) {
            message = decision->outcome->entries[i];
        }
    }
    Message *result = message ? proto_copy_shallow(decision->arena, message)
                              : PROTO_NEW(decision->arena, message);
    result->continues = false;
    const Prompt *prompt = task_prompt(decision->task, result->id);
    if (decision->input->command->request_case == COMMAND__REQUEST_WITHDRAW_MESSAGE) {
        result->status = MESSAGE__STATUS__WITHDRAWN;
    } else {
        result->status = prompt && !prompt_is_granted(decision->task, prompt)
                             ? MESSAGE__STATUS__QUEUED
                             : MESSAGE__STATUS__DELIVERED;
    }
    return result;
}

const void *command_result(decision_t *decision, const Command *command)
{
    switch (command->request_case) {
    case COMMAND__REQUEST_DELETE_TASK:
        return PROTO_NEW(decision->arena, empty);
    case COMMAND__REQUEST_LINK_PULL_REQUEST:
        return command->link_pull_request->opened;
    case COMMAND__REQUEST_MESSAGE_TASK:
        return message_result(decision, command->id);
    case COMMAND__REQUEST_CREATE_TASK_PLAN:
        return plan_result(decision, command->create_task_plan->text, 1);
    case COMMAND__REQUEST_UPDATE_TASK_PLAN:
        return plan_result(decision, command->update_task_plan->text,
                           command->update_task_plan->revision + 1);
    case COMMAND__REQUEST_WITHDRAW_MESSAGE:
        return message_result(decision, command->withdraw_message->message_id);
    default:
        return task_view(decision->arena, decision->task);
    }
}
