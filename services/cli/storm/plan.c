#include "services/cli/storm/plan.h"

typedef struct {
    arena_t *arena;
    const TraceWorkflow *workflow;
    plan_t *plan;
    int step_number;
    rest_t rest;
    int messages;
    int owed_prompt; /* that a recovery delivers */
    bool base_missing;
} model_t;

static const TraceStep *current_step(const model_t *model)
{
    return model->workflow->steps[model->step_number - 1];
}

/* False if there is no move. */
static bool enter(model_t *model, int step_number)
{
    if (!step_number || step_number == model->step_number) {
        return false;
    }
    model->step_number = step_number;
    model->rest = REST_IDLE;
    return true;
}

static const TraceTurn *add_turn(model_t *model, int prompt_number)
{
    static const TraceTurn INSTANT = {.end = TRACE_TURN__END__COMPLETED};
    plan_t *plan = model->plan;
    const TraceTask *task = plan->task;
    const TraceTurn *script =
        plan->turn_count < task->n_turns ? task->turns[plan->turn_count] : &INSTANT;
    planned_turn_t turn = {prompt_number, model->step_number, script};
    ARENA_PUSH(model->arena, plan->turns, plan->turn_count, turn);
    return script;
}

/* The prompt's turn, and those that the workflow then starts by itself with the description. */
static void deliver(model_t *model, int prompt_number)
{
    model->owed_prompt = prompt_number;
    if (model->base_missing) {
        model->rest = REST_BASE_MISSING;
        return;
    }
    const TraceTurn *script = add_turn(model, prompt_number);
    while (script->end == TRACE_TURN__END__COMPLETED) {
        model->rest = REST_AFTER_TURN;
        if (!enter(model, current_step(model)->turn_complete_step_number) ||
            !current_step(model)->auto_start) {
            return;
        }
        model->owed_prompt = 0;
        script = add_turn(model, 0);
    }
    model->rest = script->end == TRACE_TURN__END__CANCELLED ? REST_AWAITS_CANCEL : REST_TURN_FAILED;
    /* A prompt that the agent has answered is never sent again. */
    if (script->output_bytes > 0) {
        model->owed_prompt = PROMPT_CONTINUATION;
    }
}

static void append(model_t *model, planned_request_t request)
{
    plan_t *plan = model->plan;
    request.turns_after = plan->turn_count;
    request.step_after = model->step_number;
    request.rest = model->rest;
    ARENA_PUSH(model->arena, plan->requests, plan->request_count, request);
}

/* Call it once the model shows the request's effects. */
static void add_request(model_t *model, planned_request_t request)
{
    append(model, request);
    if (model->rest == REST_AWAITS_CANCEL) {
        model->rest = REST_AFTER_TURN;
        append(model, (planned_request_t){.kind = REQUEST_CANCEL, .at_ms = request.at_ms});
    }
}

bool rest_is_failure(rest_t rest)
{
    return rest == REST_TURN_FAILED || rest == REST_BASE_MISSING;
}

static void recover(model_t *model, int64_t at_ms, int repeats)
{
    model->base_missing = false;
    deliver(model, model->owed_prompt);
    add_request(model,
                (planned_request_t){.kind = REQUEST_RECOVER, .at_ms = at_ms, .repeats = repeats});
}

static void act(model_t *model, const TraceAction *action)
{
    planned_request_t request = {
        .at_ms = action->at_ms, .repeats = action->repeats, .prompt_bytes = action->prompt_bytes};
    if (action->kind == TRACE_ACTION__KIND__ARCHIVE) {
        request.kind = REQUEST_ARCHIVE;
        add_request(model, request);
        return;
    }
    if (action->kind == TRACE_ACTION__KIND__RECOVER) {
        if (rest_is_failure(model->rest)) {
            recover(model, action->at_ms, action->repeats);
        }
        return;
    }
    while (rest_is_failure(model->rest)) {
        recover(model, action->at_ms, 0);
    }
    if (action->kind == TRACE_ACTION__KIND__MOVE) {
        if (!enter(model, action->step_number)) {
            return;
        }
        request.kind = REQUEST_MOVE;
        request.number = action->step_number;
        if (current_step(model)->auto_start) {
            deliver(model, 0);
        }
    } else if (action->kind == TRACE_ACTION__KIND__START && model->plan->turn_count == 0) {
        request.kind = REQUEST_START;
        deliver(model, 0);
    } else {
        request.kind = REQUEST_MESSAGE;
        request.number = ++model->messages;
        enter(model, current_step(model)->turn_start_step_number);
        deliver(model, request.number);
    }
    add_request(model, request);
}

int plan_inferred_step(const TraceWorkflow *workflow, bool starts_now)
{
    for (size_t i = 0; starts_now && i < workflow->n_steps; i++) {
        if (workflow->steps[i]->auto_start) {
            return (int)i + 1;
        }
    }
    return 1;
}

static void create(model_t *model, const TraceTask *task)
{
    bool starts_now = task->start == TRACE_TASK__START__NOW;
    enter(model,
          task->step_number ? task->step_number : plan_inferred_step(model->workflow, starts_now));
    if (starts_now && task->step_number) {
        enter(model, current_step(model)->turn_start_step_number);
    }
    if (starts_now || (task->start == TRACE_TASK__START__AUTO && current_step(model)->auto_start)) {
        deliver(model, 0);
    }
    add_request(model, (planned_request_t){.kind = REQUEST_CREATE,
                                           .at_ms = task->at_ms,
                                           .repeats = task->repeats,
                                           .prompt_bytes = task->prompt_bytes});
}

plan_t *plan_make(arena_t *arena, const TraceWorkflow *workflow, const TraceTask *task)
{
    plan_t *plan = ARENA_NEW(arena, plan_t);
    plan->task = task;
    model_t model = {
        .arena = arena, .workflow = workflow, .plan = plan, .base_missing = task->base_missing};
    create(&model, task);
    for (size_t i = 0; i < task->n_actions && plan->turn_count <= MAX_SCRIPT_TURNS; i++) {
        act(&model, task->actions[i]);
    }
    /* Left where it is, it would keep a slot from the tasks behind it for ever. */
    const planned_request_t *last = &plan->requests[plan->request_count - 1];
    if (current_step(&model)->wip_limit && last->kind != REQUEST_ARCHIVE) {
        add_request(&model, (planned_request_t){.kind = REQUEST_ARCHIVE, .at_ms = last->at_ms});
    }
    return plan->turn_count <= MAX_SCRIPT_TURNS ? plan : NULL;
}
