/* The guarantees, judged from what agents received and what users were told. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/simulation.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <string.h>

static void expect(const simulation_t *simulation, bool holds, const char *guarantee)
{
    if (!holds) {
        fail_msg("%s; repeat it with SLIPWAY_SIMULATION_SEED=%" PRIu64, guarantee,
                 simulation->seed);
    }
}

void check_start(simulation_t *simulation, const Order *order)
{
    int32_t alive = 0;
    for (size_t i = 0; i < simulation->process_count; i++) {
        const process_t *process = simulation->processes[i];
        alive += process->alive;
        expect(simulation,
               !process->alive || !text_equal(process->stamp.session_id, order->stamp->session_id),
               "a session has two live executions");
    }
    expect(simulation, alive < simulation->world->launcher->slots, "a launcher is over its slots");
}

void check_write(simulation_t *simulation, const char *text)
{
    expect(simulation, !text_blank(text), "an empty prompt was sent");
    for (size_t i = 0; i < simulation->prompt_count; i++) {
        tracked_prompt_t *prompt = simulation->prompts[i];
        prompt->writes += strstr(text, prompt->mark) != NULL;
        expect(simulation, prompt->writes <= prompt->writes_allowed,
               "a prompt reached an agent again, and no person had asked");
    }
}

static const Prompt *stored_prompt(const TaskAggregate *task, const char *id)
{
    for (size_t i = 0; task && i < task->n_prompts; i++) {
        if (text_equal(task->prompts[i]->id, id)) {
            return task->prompts[i];
        }
    }
    return NULL;
}

static const SessionRecord *stored_session(const TaskAggregate *task, const char *id)
{
    for (size_t i = 0; task && i < task->n_sessions; i++) {
        if (text_equal(task->sessions[i]->id, id)) {
            return task->sessions[i];
        }
    }
    return NULL;
}

static bool asks_again(const Command *command)
{
    return command && (command->request_case == COMMAND__REQUEST_START_TASK ||
                       command->request_case == COMMAND__REQUEST_MESSAGE_TASK ||
                       command->request_case == COMMAND__REQUEST_CONTINUE_TASK ||
                       command->request_case == COMMAND__REQUEST_MOVE_TASK ||
                       command->request_case == COMMAND__REQUEST_RECOVER_TASK);
}

static void follow_prompts(simulation_t *simulation, size_t task, const input_t *input,
                           const TaskAggregate *before, const outcome_t *outcome)
{
    const Command *command = input->command;
    for (size_t i = 0; i < simulation->prompt_count; i++) {
        tracked_prompt_t *prompt = simulation->prompts[i];
        const Prompt *was = prompt->task == task ? stored_prompt(before, prompt->id) : NULL;
        const Prompt *is = stored_prompt(outcome->task, prompt->id);
        if (!was) {
            continue;
        }
        expect(simulation, was->trigger_owed || !is || !is->trigger_owed,
               "a prompt forgot that its trigger had run");
        if (asks_again(command) && !outcome->problem && is && !is->granted) {
            prompt->writes_allowed = prompt->writes + 1;
        }
        const SessionRecord *session = stored_session(before, was->session_id);
        bool cancelled = session && session->cancelling;
        bool withdrawn = command && command->request_case == COMMAND__REQUEST_WITHDRAW_MESSAGE;
        bool stopped = session && session->phase == SESSION_RECORD__PHASE__STOPPING;
        expect(simulation, is || prompt->writes || cancelled || withdrawn || stopped,
               "a prompt was lost");
    }
}

static bool is_stale(const input_t *input, const TaskAggregate *task)
{
    if (input->report && input->report->number) {
        const SessionRecord *session = stored_session(task, input->report->stamp->session_id);
        return !session || session->execution_number != input->report->stamp->execution_number ||
               input->report->number <= session->reports_applied;
    }
    if (input->command && input->command->request_case == COMMAND__REQUEST_RECOVER_TASK) {
        bool current = false;
        for (size_t i = 0; i < task->n_failures; i++) {
            current |=
                text_equal(task->failures[i]->stamp, input->command->recover_task->error_stamp);
        }
        return !current;
    }
    return input->lookup && input->lookup->asked_at != task->record->checking_at;
}

void check_decision(simulation_t *simulation, size_t task, const input_t *input,
                    const TaskAggregate *before, const outcome_t *outcome)
{
    /* Any input may notice a lost launcher or a free slot, so compare with one that does no more.
     */
    if (before && is_stale(input, before) && !outcome->problem) {
        const outcome_t *idle =
            world_try(simulation->world, task, &(input_t){.kind = INPUT_LAUNCHER_SLOT});
        expect(simulation, proto_equal(idle->task, outcome->task),
               "something stale changed a task");
    }
    expect(simulation, !outcome->problem || outcome->task == before, "a refusal changed a task");
    for (size_t i = 0; i < outcome->n_events; i++) {
        simulation->triggers_allowed[task] -=
            outcome->events[i]->cause == EVENT__CAUSE__ON_TURN_START;
    }
    expect(simulation, simulation->triggers_allowed[task] >= 0,
           "on_turn_start ran more often than there were prompts");
    follow_prompts(simulation, task, input, before, outcome);
}

void check_board(simulation_t *simulation)
{
    const world_t *world = simulation->world;
    for (size_t i = 0; i < world->workflow->n_steps; i++) {
        const Step *step = world->workflow->steps[i];
        bool full = step->wip_limit && world_admitted(world, step) >= step->wip_limit;
        expect(simulation, !step->wip_limit || world_admitted(world, step) <= step->wip_limit,
               "a step is over its WIP limit");
        for (size_t task = 0; task < WORLD_MAX_TASKS; task++) {
            const TaskRecord *record = world->tasks[task] ? world->tasks[task]->record : NULL;
            bool waits = record && !record->admitted && !record->archived_at &&
                         text_equal(record->workflow_step_id, step->id);
            expect(simulation, full || !waits, "a slot is free while a task waits for it");
        }
    }
    for (size_t task = 0; task < WORLD_MAX_TASKS; task++) {
        const TaskAggregate *aggregate = world->tasks[task];
        expect(simulation,
               !aggregate || aggregate->record->state != TASK__STATE__FAILED ||
                   aggregate->n_failures,
               "a task has failed without a cause");
    }
}

void check_settled(simulation_t *simulation)
{
    for (size_t task = 0; task < WORLD_MAX_TASKS; task++) {
        const TaskAggregate *aggregate = simulation->world->tasks[task];
        if (!aggregate) {
            continue;
        }
        const TaskRecord *record = aggregate->record;
        expect(simulation,
               record->state != TASK__STATE__STARTING && record->state != TASK__STATE__RUNNING &&
                   record->waiting_for != TASK__WAITING_FOR__LAUNCHER_SLOT,
               "a launch never settled");
        expect(simulation, !record->wake_at && !task_live_executions(aggregate),
               "a task is still owed something");
        for (size_t i = 0; record->admitted && i < aggregate->n_failures; i++) {
            expect(simulation, !aggregate->failures[i]->recovering, "a recovery never ended");
        }
    }
}
