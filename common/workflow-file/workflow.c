#include "common/workflow-file/workflow.h"

#include "common/base/text.h"

#include <strings.h>

const char *const TRIGGER_NAMES[TRIGGER_COUNT] = {"on_enter", "on_turn_start", "on_turn_complete",
                                                  "on_exit"};

const Step *workflow_step(const Workflow *workflow, const char *reference)
{
    if (text_empty(reference)) {
        return NULL;
    }
    /* Every decision asks several times, nearly always by the id as it is stored. */
    for (size_t i = 0; i < workflow->n_steps; i++) {
        if (text_equal(reference, workflow->steps[i]->id)) {
            return workflow->steps[i];
        }
    }
    const Step *similar = NULL;
    size_t similar_count = 0;
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        if (strcasecmp(reference, step->id) == 0 || text_equal(reference, step->name)) {
            return step;
        }
        if (strcasecmp(reference, step->name) == 0) {
            similar = step;
            similar_count++;
        }
    }
    return similar_count == 1 ? similar : NULL;
}

const Step *workflow_step_at(const Workflow *workflow, int64_t position)
{
    for (size_t i = 0; i < workflow->n_steps; i++) {
        if (workflow->steps[i]->position == position) {
            return workflow->steps[i];
        }
    }
    return NULL;
}

void workflow_sort_steps(Workflow *workflow)
{
    Step **steps = workflow->steps;
    for (size_t i = 1; i < workflow->n_steps; i++) {
        Step *step = steps[i];
        size_t place = i;
        for (; place > 0 && steps[place - 1]->position > step->position; place--) {
            steps[place] = steps[place - 1];
        }
        steps[place] = step;
    }
}

void step_claim_start(Workflow *workflow, const Step *step)
{
    for (size_t i = 0; step->is_start_step && i < workflow->n_steps; i++) {
        workflow->steps[i]->is_start_step = workflow->steps[i] == step;
    }
}

bool step_enters_with(const Step *step, StepAction__Type action)
{
    for (size_t i = 0; i < step->n_on_enter; i++) {
        if (step->on_enter[i]->type == action) {
            return true;
        }
    }
    return false;
}

const Step *workflow_first_step(const Workflow *workflow, bool starts_now)
{
    const Step *first = workflow->n_steps ? workflow->steps[0] : NULL;
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        if (starts_now && step_enters_with(step, STEP_ACTION__TYPE__AUTO_START_AGENT)) {
            return step;
        }
        if (step->is_start_step) {
            first = step;
        }
    }
    return first;
}

action_list_t step_actions(const Step *step, trigger_t trigger)
{
    Step *owner = (Step *)step;
    switch (trigger) {
    case TRIGGER_ON_ENTER:
        return (action_list_t){&owner->on_enter, &owner->n_on_enter};
    case TRIGGER_ON_TURN_START:
        return (action_list_t){&owner->on_turn_start, &owner->n_on_turn_start};
    case TRIGGER_ON_TURN_COMPLETE:
        return (action_list_t){&owner->on_turn_complete, &owner->n_on_turn_complete};
    default:
        return (action_list_t){&owner->on_exit, &owner->n_on_exit};
    }
}

bool trigger_allows(trigger_t trigger, StepAction__Type action)
{
    switch (action) {
    case STEP_ACTION__TYPE__AUTO_START_AGENT:
    case STEP_ACTION__TYPE__RESET_AGENT_CONTEXT:
    case STEP_ACTION__TYPE__ENABLE_PLAN_MODE:
    case STEP_ACTION__TYPE__SET_SESSION_MODE:
        return trigger == TRIGGER_ON_ENTER;
    case STEP_ACTION__TYPE__MOVE_TO_NEXT:
    case STEP_ACTION__TYPE__MOVE_TO_PREVIOUS:
    case STEP_ACTION__TYPE__MOVE_TO_STEP:
        return trigger == TRIGGER_ON_TURN_START || trigger == TRIGGER_ON_TURN_COMPLETE;
    case STEP_ACTION__TYPE__DISABLE_PLAN_MODE:
        return trigger == TRIGGER_ON_TURN_COMPLETE || trigger == TRIGGER_ON_EXIT;
    default:
        return false;
    }
}

size_t step_links(arena_t *arena, const Step *step, step_link_t **links)
{
    size_t count = 0;
    *links = NULL;
    for (trigger_t trigger = 0; trigger < TRIGGER_COUNT; trigger++) {
        action_list_t actions = step_actions(step, trigger);
        for (size_t i = 0; i < *actions.count; i++) {
            StepAction *action = (*actions.items)[i];
            if (action->type == STEP_ACTION__TYPE__MOVE_TO_STEP) {
                step_link_t move = {&action->workflow_step_id, TRIGGER_NAMES[trigger]};
                ARENA_PUSH(arena, *links, count, move);
            }
        }
    }
    if (!text_empty(step->pull_from_step_id)) {
        step_link_t feeder = {&((Step *)step)->pull_from_step_id, "pull_from_step_id"};
        ARENA_PUSH(arena, *links, count, feeder);
    }
    if (step->session_target && step->session_target->kind == SESSION_TARGET__KIND__STEP) {
        step_link_t session = {&step->session_target->workflow_step_id, "session_target"};
        ARENA_PUSH(arena, *links, count, session);
    }
    return count;
}
