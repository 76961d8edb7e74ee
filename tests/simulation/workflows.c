/* A random workflow and random profiles. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/simulation.h"

const Step *workflows_any_step(void)
{
    const Workflow *workflow = simulation.world->workflow;
    return workflow->steps[pick(workflow->n_steps)];
}

static void maybe_add_move(StepAction ***actions, size_t *count)
{
    static const StepAction__Type MOVES[] = {STEP_ACTION__TYPE__MOVE_TO_NEXT,
                                             STEP_ACTION__TYPE__MOVE_TO_PREVIOUS,
                                             STEP_ACTION__TYPE__MOVE_TO_STEP};
    while (chance(50)) {
        StepAction__Type type = MOVES[pick(COUNT_OF(MOVES))];
        world_add_action(simulation.world, actions, count, type)->workflow_step_id =
            workflows_any_step()->id;
    }
}

static void randomise_step(Step *step)
{
    static const char *const PROFILES[] = {"first", "second", "first", "second", "missing"};
    static const char *const PROMPTS[] = {"", "", "Do: {{task_prompt}}", "Check {task_title}"};
    static const StepAction__Type ON_ENTER[] = {
        STEP_ACTION__TYPE__AUTO_START_AGENT, STEP_ACTION__TYPE__AUTO_START_AGENT,
        STEP_ACTION__TYPE__RESET_AGENT_CONTEXT, STEP_ACTION__TYPE__ENABLE_PLAN_MODE};
    world_t *world = simulation.world;
    step->prompt = PROMPTS[pick(COUNT_OF(PROMPTS))];
    step->wip_limit = chance(40) ? 1 + (int32_t)pick(2) : 0;
    step->cancel_triggers_turn_complete = chance(20);
    step->auto_advance_requires_signal = chance(10);
    step->complete_task_on_enter = chance(50);
    step->profile_session_start_policy = chance(15) ? STEP__START_POLICY__NEW : 0;
    step->profile_session_end_policy = chance(25) ? STEP__END_POLICY__PARK : 0;
    if (step->position > 0 && chance(25)) {
        step->pull_from_step_id = world->workflow->steps[pick((size_t)step->position)]->id;
    }
    if (chance(35)) {
        step->agent_profile = PROTO_NEW(simulation.arena, profile_choice);
        step->agent_profile->agent_name = PROFILES[pick(COUNT_OF(PROFILES))];
    }
    if (chance(10)) {
        step->session_target = PROTO_NEW(simulation.arena, session_target);
        step->session_target->kind = SESSION_TARGET__KIND__STEP;
        step->session_target->workflow_step_id = workflows_any_step()->id;
    }
    for (size_t i = 0; i < COUNT_OF(ON_ENTER); i++) {
        if (chance(25)) {
            world_add_action(world, &step->on_enter, &step->n_on_enter, ON_ENTER[i]);
        }
    }
    if (chance(25)) {
        WORLD_ADD_ACTION(world, step, on_exit, DISABLE_PLAN_MODE);
    }
    maybe_add_move(&step->on_turn_start, &step->n_on_turn_start);
    maybe_add_move(&step->on_turn_complete, &step->n_on_turn_complete);
}

void workflows_invent(void)
{
    size_t count = 2 + pick(4);
    for (size_t i = 0; i < count; i++) {
        world_add_step(simulation.world, arena_printf(simulation.arena, "step %zu", i));
    }
    for (size_t i = 0; i < count; i++) {
        randomise_step(simulation.world->workflow->steps[i]);
    }
    static const int32_t IDLE_TIMEOUTS_S[] = {0, 1, 600};
    const Catalog *catalog = simulation.world->catalog;
    for (size_t i = 0; i < catalog->n_agent_profiles; i++) {
        if (chance(25)) {
            PROTO_PUSH(simulation.arena, catalog->agent_profiles[i], labels, THE_LABEL);
        }
        catalog->agent_profiles[i]->idle_timeout_s =
            IDLE_TIMEOUTS_S[pick(COUNT_OF(IDLE_TIMEOUTS_S))];
    }
}
