#include "services/workflow-engine/configuration/change.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "services/workflow-engine/configuration/controls.h"
#include "services/workflow-engine/configuration/workflows.h"

void edit_write(edit_t *edit, write_verb_t verb, const void *row)
{
    catalog_write_t write = {.verb = verb, .row = row};
    ARENA_PUSH(edit->arena, edit->change->writes, edit->change->write_count, write);
}

const char *edit_new_id(edit_t *edit)
{
    return id_from_seed(edit->arena, edit->basis->now_us, &edit->seed);
}

void edit_require_unused(edit_t *edit, const void *object, Problem *if_in_use)
{
    catalog_removal_t removal = {.object = object, .if_in_use = if_in_use};
    ARENA_PUSH(edit->arena, edit->change->removals, edit->change->removal_count, removal);
}

static const struct {
    Command__RequestCase request;
    Problem *(*decide)(edit_t *edit, const object_kind_t *kind, const void *request);
    const object_kind_t *kind;
} DECIDERS[] = {
    {COMMAND__REQUEST_CREATE_WORKSPACE, objects_create, &WORKSPACE_KIND},
    {COMMAND__REQUEST_UPDATE_WORKSPACE, objects_update, &WORKSPACE_KIND},
    {COMMAND__REQUEST_DELETE_WORKSPACE, objects_delete, &WORKSPACE_KIND},
    {COMMAND__REQUEST_CREATE_TOKEN, objects_create, &TOKEN_KIND},
    {COMMAND__REQUEST_UPDATE_TOKEN, objects_update, &TOKEN_KIND},
    {COMMAND__REQUEST_DELETE_TOKEN, objects_delete, &TOKEN_KIND},
    {COMMAND__REQUEST_CREATE_REPOSITORY, objects_create, &REPOSITORY_KIND},
    {COMMAND__REQUEST_UPDATE_REPOSITORY, objects_update, &REPOSITORY_KIND},
    {COMMAND__REQUEST_DELETE_REPOSITORY, objects_delete, &REPOSITORY_KIND},
    {COMMAND__REQUEST_CREATE_AGENT_PROFILE, objects_create, &PROFILE_KIND},
    {COMMAND__REQUEST_UPDATE_AGENT_PROFILE, objects_update, &PROFILE_KIND},
    {COMMAND__REQUEST_DELETE_AGENT_PROFILE, objects_delete, &PROFILE_KIND},
    {COMMAND__REQUEST_CREATE_PLUGIN_VIEW, objects_create, &PLUGIN_VIEW_KIND},
    {COMMAND__REQUEST_UPDATE_PLUGIN_VIEW, objects_update, &PLUGIN_VIEW_KIND},
    {COMMAND__REQUEST_DELETE_PLUGIN_VIEW, objects_delete, &PLUGIN_VIEW_KIND},
    {COMMAND__REQUEST_CREATE_WEBHOOK, objects_create, &WEBHOOK_KIND},
    {COMMAND__REQUEST_UPDATE_WEBHOOK, objects_update, &WEBHOOK_KIND},
    {COMMAND__REQUEST_DELETE_WEBHOOK, objects_delete, &WEBHOOK_KIND},
    {COMMAND__REQUEST_CREATE_WORKFLOW, objects_create, &WORKFLOW_KIND},
    {COMMAND__REQUEST_UPDATE_WORKFLOW, objects_update, &WORKFLOW_KIND},
    {COMMAND__REQUEST_DELETE_WORKFLOW, objects_delete, &WORKFLOW_KIND},
};

static Problem *decide(edit_t *edit)
{
    const Command *command = edit->command;
    if (!command->actor || !id_valid(command->id)) {
        return problem_new(edit->arena, 400, "malformed_command",
                           "the command lacks its id or its actor");
    }
    edit->change->actor_name = command->actor->name;
    edit->change->now_us = edit->basis->now_us;
    switch (command->request_case) {
    case COMMAND__REQUEST_CREATE_STEP:
        return steps_create(edit, command->create_step);
    case COMMAND__REQUEST_UPDATE_STEP:
        return steps_update(edit, command->update_step);
    case COMMAND__REQUEST_DELETE_STEP:
        return steps_delete(edit, command->delete_step);
    case COMMAND__REQUEST_PAUSE:
        return controls_pause(edit, CONTROL__ACTION__PAUSE, command->pause);
    case COMMAND__REQUEST_RESUME:
        return controls_pause(edit, CONTROL__ACTION__RESUME, command->resume);
    case COMMAND__REQUEST_DRAIN_LAUNCHER:
        return controls_drain(edit, CONTROL__ACTION__DRAIN, command->drain_launcher);
    case COMMAND__REQUEST_UNDRAIN_LAUNCHER:
        return controls_drain(edit, CONTROL__ACTION__UNDRAIN, command->undrain_launcher);
    case COMMAND__REQUEST_LIMIT_WORKSPACE:
        return controls_limit(edit, command->limit_workspace);
    case COMMAND__REQUEST_ROTATE_WEBHOOK_SECRET:
        return webhooks_rotate_secret(edit, command->rotate_webhook_secret);
    case COMMAND__REQUEST_IMPORT_WORKFLOWS:
        return workflows_import(edit, command->import_workflows);
    default:
        break;
    }
    for (size_t i = 0; i < COUNT_OF(DECIDERS); i++) {
        if (DECIDERS[i].request == command->request_case) {
            return DECIDERS[i].decide(edit, DECIDERS[i].kind, proto_oneof_message(command));
        }
    }
    return problem_new(edit->arena, 501, "unknown_operation",
                       "this version of the workflow engine does not know the operation");
}

catalog_change_t *catalog_decide(arena_t *arena, const change_basis_t *basis,
                                 const Command *command)
{
    catalog_change_t *change = ARENA_NEW(arena, catalog_change_t);
    edit_t edit = {
        .arena = arena, .basis = basis, .command = command, .change = change, .seed = basis->seed};
    Problem *problem = decide(&edit);
    if (problem) {
        *change = (catalog_change_t){.problem = problem};
    }
    return change;
}
