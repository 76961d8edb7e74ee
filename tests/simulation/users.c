/* Random workflows, and random requests against them. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/simulation.h"

static const Step *any_step(simulation_t *simulation)
{
    const Workflow *workflow = simulation->world->workflow;
    return workflow->steps[pick(simulation, workflow->n_steps)];
}

static void maybe_add_move(simulation_t *simulation, StepAction ***actions, size_t *count)
{
    static const StepAction__Type MOVES[] = {STEP_ACTION__TYPE__MOVE_TO_NEXT,
                                             STEP_ACTION__TYPE__MOVE_TO_PREVIOUS,
                                             STEP_ACTION__TYPE__MOVE_TO_STEP};
    while (chance(simulation, 50)) {
        StepAction__Type type = MOVES[pick(simulation, COUNT_OF(MOVES))];
        world_add_action(simulation->world, actions, count, type)->workflow_step_id =
            any_step(simulation)->id;
    }
}

static void randomise_step(simulation_t *simulation, Step *step)
{
    static const char *const PROFILES[] = {"first", "second", "first", "second", "missing"};
    static const char *const PROMPTS[] = {"", "", "Do: {{task_prompt}}", "Check {task_title}"};
    static const StepAction__Type ON_ENTER[] = {
        STEP_ACTION__TYPE__AUTO_START_AGENT, STEP_ACTION__TYPE__AUTO_START_AGENT,
        STEP_ACTION__TYPE__RESET_AGENT_CONTEXT, STEP_ACTION__TYPE__ENABLE_PLAN_MODE};
    world_t *world = simulation->world;
    step->prompt = PROMPTS[pick(simulation, COUNT_OF(PROMPTS))];
    step->wip_limit = chance(simulation, 40) ? 1 + (int32_t)pick(simulation, 2) : 0;
    step->cancel_triggers_turn_complete = chance(simulation, 20);
    step->auto_advance_requires_signal = chance(simulation, 10);
    step->complete_task_on_enter = chance(simulation, 50);
    step->profile_session_start_policy = chance(simulation, 15) ? STEP__START_POLICY__NEW : 0;
    step->profile_session_end_policy = chance(simulation, 25) ? STEP__END_POLICY__PARK : 0;
    if (step->position > 0 && chance(simulation, 25)) {
        step->pull_from_step_id =
            world->workflow->steps[pick(simulation, (size_t)step->position)]->id;
    }
    if (chance(simulation, 35)) {
        step->agent_profile = PROTO_NEW(simulation->arena, profile_choice);
        step->agent_profile->agent_name = PROFILES[pick(simulation, COUNT_OF(PROFILES))];
    }
    if (chance(simulation, 10)) {
        step->session_target = PROTO_NEW(simulation->arena, session_target);
        step->session_target->kind = SESSION_TARGET__KIND__STEP;
        step->session_target->workflow_step_id = any_step(simulation)->id;
    }
    for (size_t i = 0; i < COUNT_OF(ON_ENTER); i++) {
        if (chance(simulation, 25)) {
            world_add_action(world, &step->on_enter, &step->n_on_enter, ON_ENTER[i]);
        }
    }
    if (chance(simulation, 25)) {
        WORLD_ADD_ACTION(world, step, on_exit, DISABLE_PLAN_MODE);
    }
    maybe_add_move(simulation, &step->on_turn_start, &step->n_on_turn_start);
    maybe_add_move(simulation, &step->on_turn_complete, &step->n_on_turn_complete);
}

void make_random_workflow(simulation_t *simulation)
{
    size_t count = 2 + pick(simulation, 4);
    for (size_t i = 0; i < count; i++) {
        world_add_step(simulation->world, arena_printf(simulation->arena, "step %zu", i));
    }
    for (size_t i = 0; i < count; i++) {
        randomise_step(simulation, simulation->world->workflow->steps[i]);
    }
}

static outcome_t *ask(simulation_t *simulation, size_t task, const char *operation,
                      const char *json)
{
    const Command *command = world_command(simulation->world, task, operation, json);
    return decide(simulation, task, &(input_t){.kind = INPUT_COMMAND, .command = command});
}

static void create(simulation_t *simulation, size_t task)
{
    static const char *const STARTS[] = {"\"start_agent\":true", "\"start_agent\":true",
                                         "\"auto_start\":true", "\"priority\":1"};
    bool names_step = chance(simulation, 60);
    size_t start = pick(simulation, COUNT_OF(STARTS));
    simulation->triggers_allowed[task] = names_step && start < 2;
    ask(simulation, task, "create_task",
        arena_printf(
            simulation->arena,
            "{\"description\":\"the job\",%s,\"workflow_step_id\":\"%s\",\"repositories\":[%s]}",
            STARTS[start], names_step ? any_step(simulation)->id : "",
            chance(simulation, 40) ? "{\"repository_id\":\"api\",\"pr_number\":1}" : ""));
}

static const char *any_session_id(simulation_t *simulation, const TaskAggregate *task)
{
    bool names_one = task->n_sessions && chance(simulation, 20);
    return names_one ? task->sessions[pick(simulation, task->n_sessions)]->id : "";
}

static void send_message(simulation_t *simulation, size_t task)
{
    tracked_prompt_t *prompt = ARENA_NEW(simulation->arena, tracked_prompt_t);
    prompt->task = task;
    prompt->mark = arena_printf(simulation->arena, "<message %zu>", simulation->prompt_count);
    prompt->writes_allowed = 1;
    simulation->triggers_allowed[task]++;
    const outcome_t *outcome =
        ask(simulation, task, "message_task",
            arena_printf(simulation->arena, "{\"text\":\"%s\",\"session_id\":\"%s\"}", prompt->mark,
                         any_session_id(simulation, simulation->world->tasks[task])));
    if (outcome->problem) {
        simulation->triggers_allowed[task]--;
        return;
    }
    prompt->id = ((const Message *)outcome->result)->id;
    ARENA_PUSH(simulation->arena, simulation->prompts, simulation->prompt_count, prompt);
}

static void recover(simulation_t *simulation, size_t task)
{
    const TaskAggregate *aggregate = simulation->world->tasks[task];
    if (aggregate->n_failures == 0) {
        return;
    }
    const Failure *failure = aggregate->failures[pick(simulation, aggregate->n_failures)];
    ARENA_PUSH(simulation->arena, simulation->old_stamps, simulation->old_stamp_count,
               failure->stamp);
    const char *stamp = chance(simulation, 70)
                            ? failure->stamp
                            : simulation->old_stamps[pick(simulation, simulation->old_stamp_count)];
    const char *action =
        failure->n_recovery_actions ? failure->recovery_actions[0] : "retry_launch";
    ask(simulation, task, "recover_task",
        arena_printf(simulation->arena, "{\"action\":\"%s\",\"error_stamp\":\"%s\"}", action,
                     stamp));
}

void act_as_user(simulation_t *simulation)
{
    static const char *const PLAIN[][2] = {
        {"start_task", "{}"},
        {"start_task", "{\"new_session\":true}"},
        {"start_task", "{\"agent_profile_id\":\"second\"}"},
        {"stop_task", "{}"},
        {"stop_task", "{}"},
        {"continue_task", "{}"},
        {"step_complete", "{\"handoff\":\"a note\"}"},
        {"archive_task", "{}"},
        {"unarchive_task", "{}"},
        {"unarchive_task", "{}"},
    };
    size_t task = pick(simulation, WORLD_MAX_TASKS);
    const TaskAggregate *aggregate = simulation->world->tasks[task];
    size_t roll = pick(simulation, 100);
    if (!aggregate) {
        create(simulation, task);
    } else if (roll < 30) {
        send_message(simulation, task);
    } else if (roll < 50) {
        ask(simulation, task, "move_task",
            arena_printf(simulation->arena, "{\"workflow_step_id\":\"%s\"}",
                         any_step(simulation)->id));
    } else if (roll < 70) {
        recover(simulation, task);
    } else if (roll < 74 && aggregate->n_prompts) {
        ask(simulation, task, "withdraw_message",
            arena_printf(simulation->arena, "{\"message_id\":\"%s\"}",
                         aggregate->prompts[pick(simulation, aggregate->n_prompts)]->id));
    } else {
        const char *const *request = PLAIN[pick(simulation, COUNT_OF(PLAIN))];
        ask(simulation, task, request[0], request[1]);
    }
}
