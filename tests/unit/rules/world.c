#include "tests/unit/rules/world.h"

#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "tests/unit/unit.h"

const char *world_new_id(world_t *world)
{
    return id_from_seed(world->arena, world->now_us++, &world->seed);
}

static AgentProfile *add_profile(world_t *world, const char *name)
{
    AgentProfile *profile = PROTO_NEW(world->arena, agent_profile);
    profile->id = world_new_id(world);
    profile->workspace_id = world->workflow->workspace_id;
    profile->name = name;
    PROTO_PUSH(world->arena, world->catalog, agent_profiles, profile);
    return profile;
}

world_t *world_new(arena_t *arena)
{
    world_t *world = ARENA_NEW(arena, world_t);
    world->arena = arena;
    world->now_us = INT64_C(1800000000000000);
    world->catalog = PROTO_NEW(arena, catalog);
    world->catalog->deployment = PROTO_NEW(arena, deployment);

    Workspace *workspace = PROTO_NEW(arena, workspace);
    workspace->id = world_new_id(world);
    workspace->name = "default";
    PROTO_PUSH(arena, world->catalog, workspaces, workspace);

    world->workflow = PROTO_NEW(arena, workflow);
    world->workflow->id = world_new_id(world);
    world->workflow->workspace_id = workspace->id;
    world->workflow->name = "flow";
    PROTO_PUSH(arena, world->catalog, workflows, world->workflow);
    workspace->default_workflow_id = world->workflow->id;
    workspace->default_agent_profile_id = add_profile(world, "first")->id;
    add_profile(world, "second");

    Repository *repository = PROTO_NEW(arena, repository);
    repository->id = world_new_id(world);
    repository->workspace_id = workspace->id;
    repository->name = "api";
    repository->url = "https://github.example/team/api";
    repository->github = "team/api";
    PROTO_PUSH(arena, world->catalog, repositories, repository);

    world->launcher = PROTO_NEW(arena, launcher_record);
    world->launcher->id = WORLD_LAUNCHER_ID;
    world->launcher->epoch = 1;
    world->launcher->renewal = 1;
    world->launcher->slots = 100;
    return world;
}

Step *world_add_step(world_t *world, const char *name)
{
    Step *step = PROTO_NEW(world->arena, step);
    step->id = world_new_id(world);
    step->workflow_id = world->workflow->id;
    step->name = name;
    step->position = (int32_t)world->workflow->n_steps;
    PROTO_PUSH(world->arena, world->workflow, steps, step);
    return step;
}

StepAction *world_add_action(world_t *world, StepAction ***actions, size_t *count,
                             StepAction__Type type)
{
    StepAction *action = PROTO_NEW(world->arena, step_action);
    action->type = type;
    ARENA_PUSH(world->arena, *actions, *count, action);
    return action;
}

void world_add_kanban(world_t *world)
{
    Step *backlog = world_add_step(world, "Backlog");
    Step *in_progress = world_add_step(world, "In Progress");
    Step *review = world_add_step(world, "Review");
    world_add_step(world, "Done")->complete_task_on_enter = true;
    backlog->is_start_step = true;
    WORLD_ADD_ACTION(world, backlog, on_turn_start, MOVE_TO_NEXT);
    WORLD_ADD_ACTION(world, backlog, on_turn_complete, MOVE_TO_STEP)->workflow_step_id = review->id;
    WORLD_ADD_ACTION(world, in_progress, on_enter, AUTO_START_AGENT);
    WORLD_ADD_ACTION(world, in_progress, on_turn_complete, MOVE_TO_NEXT);
    WORLD_ADD_ACTION(world, review, on_turn_start, MOVE_TO_PREVIOUS);
}

static int32_t count_in_step(const world_t *world, const Step *step, bool admitted)
{
    int32_t count = 0;
    for (size_t i = 0; i < WORLD_MAX_TASKS; i++) {
        const TaskRecord *record = world->tasks[i] ? world->tasks[i]->record : NULL;
        count += record && !record->archived_at && record->admitted == admitted &&
                 text_equal(record->workflow_step_id, step->id);
    }
    return count;
}

int32_t world_admitted(const world_t *world, const Step *step)
{
    return count_in_step(world, step, true);
}

outcome_t *world_try(world_t *world, size_t task, const input_t *input)
{
    StepLoad **loads = ARENA_ARRAY(world->arena, StepLoad *, world->workflow->n_steps);
    for (size_t i = 0; i < world->workflow->n_steps; i++) {
        const Step *step = world->workflow->steps[i];
        loads[i] = PROTO_NEW(world->arena, step_load);
        loads[i]->id = step->id;
        loads[i]->admitted_tasks = count_in_step(world, step, true);
        loads[i]->has_queue = count_in_step(world, step, false) > 0;
    }
    world->launcher->used_slots = 0;
    for (size_t i = 0; i < WORLD_MAX_TASKS; i++) {
        if (world->tasks[i] && world->tasks[i]->record->launcher_epoch == world->launcher->epoch) {
            world->launcher->used_slots += task_live_executions(world->tasks[i]);
        }
    }
    moment_t moment = {
        .now_us = world->now_us,
        .seed = world->seed,
        .catalog = world->catalog,
        .launchers = &world->launcher,
        .launcher_count = 1,
        .launcher_spoken_for = (bool[]){false},
        .step_loads = loads,
        .step_load_count = world->workflow->n_steps,
        .max_automatic_starts = 5,
        .lease_us = INT64_C(60000000),
    };
    return task_decide(world->arena, world->tasks[task], input, &moment);
}

outcome_t *world_decide(world_t *world, size_t task, const input_t *input)
{
    outcome_t *outcome = world_try(world, task, input);
    world->tasks[task] = outcome->purge ? NULL : outcome->task;
    world->now_us += 1000;
    world->seed += 1000;
    return outcome;
}

/* Makes the named member of the message's oneof, from JSON. */
static void *fill_member(world_t *world, void *message, const char *name, json_t *json)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        ((ProtobufCMessage *)message)->descriptor, name);
    assert_non_null(field);
    assert_non_null(json);
    void *member = proto_new(world->arena, field->descriptor);
    const Problem *problem = transcode_read(world->arena, json, TRANSCODE_STRICT, member);
    if (problem) {
        fail_msg("%s", problem->detail);
    }
    *(void **)proto_field(message, field) = member;
    proto_field_select(message, field);
    return member;
}

Command *world_command(world_t *world, size_t task, const char *operation, const char *json)
{
    Command *command = PROTO_NEW(world->arena, command);
    command->id = world_new_id(world);
    command->actor = PROTO_NEW(world->arena, actor);
    command->actor->name = "member";
    command->actor->role = TOKEN__ROLE__MEMBER;
    command->actor->workspace_id = world->workflow->workspace_id;
    json_t *request = json_loads(json, 0, NULL);
    if (world->tasks[task]) {
        json_object_set_new(request, "task_id", json_string(world->tasks[task]->record->id));
    }
    fill_member(world, command, operation, request);
    for (void *at = json_object_iter(request); at; at = json_object_iter_next(request, at)) {
        PROTO_PUSH(world->arena, command, given,
                   arena_text(world->arena, json_object_iter_key(at)));
    }
    json_decref(request);
    return command;
}

outcome_t *world_ask(world_t *world, size_t task, const char *operation, const char *json)
{
    const Command *command = world_command(world, task, operation, json);
    return world_decide(world, task, &(input_t){.kind = INPUT_COMMAND, .command = command});
}

Report *world_report(world_t *world, size_t task, size_t session, const char *kind,
                     const char *json)
{
    const SessionRecord *record = world->tasks[task]->sessions[session];
    Report *report = PROTO_NEW(world->arena, report);
    report->task_id = record->task_id;
    report->number = record->reports_applied + 1;
    report->stamp = PROTO_NEW(world->arena, stamp);
    report->stamp->session_id = record->id;
    report->stamp->execution_number = record->execution_number;
    report->stamp->launcher_epoch = record->launcher_epoch;
    report->stamp->prompt_generation = record->prompt_generation;
    json_t *fields = json_loads(json, 0, NULL);
    fill_member(world, report, kind, fields);
    json_decref(fields);
    return report;
}

outcome_t *world_tell(world_t *world, size_t task, const Report *report)
{
    return world_decide(world, task, &(input_t){.kind = INPUT_REPORT, .report = report});
}
