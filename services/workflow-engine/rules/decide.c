#include "services/workflow-engine/rules/decide.h"

#include "common/api/task_view.h"
#include "services/workflow-engine/rules/commands.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/reports.h"
#include "services/workflow-engine/rules/restore.h"
#include "services/workflow-engine/rules/retention.h"
#include "services/workflow-engine/rules/settle.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/timeline.h"

/* Any input may be the first to see it, but it is no part of a request that does: the request's key
 * and author belong to the request's own events. */
static void notice_lost_launcher(decision_t *decision)
{
    static const input_t NOBODY_ASKED = {.kind = INPUT_WAKE};
    const input_t *input = decision->input;
    decision->input = &NOBODY_ASKED;
    executions_notice_lost_launcher(decision);
    restore_doubt_prompts(decision);
    decision->input = input;
}

static void apply_input(decision_t *decision)
{
    const input_t *input = decision->input;
    notice_lost_launcher(decision);
    switch (input->kind) {
    case INPUT_COMMAND:
        decision->outcome->problem = command_apply(decision, input->command);
        break;
    case INPUT_REPORT:
        report_apply(decision, input->report);
        break;
    case INPUT_WAKE:
        task_wake(decision);
        retention_review(decision);
        break;
    case INPUT_ADMISSION:
        step_offer_slot(decision, input->step_id);
        break;
    case INPUT_PULL_REQUESTS:
        gate_take_answer(decision, input->lookup);
        break;
    case INPUT_GIVE_WAY:
        executions_give_way(decision);
        break;
    case INPUT_LAUNCHER_SLOT:
        break; /* settling takes the slot */
    }
}

/* The revision follows what a reader can see of the task, its transcript aside. */
static void revise(decision_t *decision, const TaskAggregate *before)
{
    bool changed = !before || decision->outcome->n_events > 0 ||
                   before->record->state != decision->record->state;
    if (!changed) {
        Task *old_view = task_view(decision->arena, before);
        old_view->last_message_seq = decision->record->message_count;
        old_view->workflow_step_name = decision->record->workflow_step_name;
        changed = !proto_equal(old_view, task_view(decision->arena, decision->task));
    }
    if (changed) {
        decision->record->revision++;
        decision->record->updated_at = decision->moment->now_us;
    }
}

static void decide(decision_t *decision, const TaskAggregate *task)
{
    const input_t *input = decision->input;
    outcome_t *outcome = decision->outcome;
    if (task) {
        decision_adopt(decision, task);
    }
    /* A task without its step was read under an older catalog, and this will not commit. */
    bool present = task && current_step(decision);
    if (input->command && !command_proceeds(decision, input->command, present)) {
        return;
    }
    if (input->command && !task) {
        outcome->problem = task_create(decision, input->command);
    } else if (present) {
        apply_input(decision);
    } else {
        if (input->report) {
            report_dismiss(decision, input->report);
        }
        return;
    }
    if (outcome->problem) {
        /* The refusal may rest on the belief that the launcher is lost, so that is still checked.
         */
        *outcome = (outcome_t){.task = (TaskAggregate *)task,
                               .problem = outcome->problem,
                               .lost_epoch = outcome->lost_epoch};
        return;
    }
    task_settle(decision);
    timeline_mark(decision, task);
    revise(decision, task);
    outcome->task = decision->task;
}

outcome_t *task_decide(arena_t *arena, const TaskAggregate *task, const input_t *input,
                       const moment_t *moment)
{
    outcome_t *outcome = ARENA_NEW(arena, outcome_t);
    outcome->task = (TaskAggregate *)task;
    decision_t decision = {
        .arena = arena, .input = input, .moment = moment, .outcome = outcome, .seed = moment->seed};
    decide(&decision, task);
    if (input->command && !outcome->problem) {
        outcome->result = command_result(&decision, input->command);
    }
    return outcome;
}
