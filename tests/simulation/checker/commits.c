/* Guarantees 4, 5, 8 and 9, which must hold after every commit. */
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"

#include <stdlib.h>
#include <string.h>

static void excuse_granted_prompts(const SessionRecord *session)
{
    rows_t prompts = committed_rows(TABLE_PROMPTS, session->task_id);
    for (size_t i = 0; i < prompts.count; i++) {
        const Prompt *prompt = prompts.items[i];
        bool granted = text_equal(prompt->id, session->granted_prompt_id);
        for (size_t j = 0; granted && j < known_message_count; j++) {
            known_messages[j]->cancelled_after_grant |=
                strstr(prompt->text, known_messages[j]->mark) != NULL;
        }
    }
}

static void see_session(const SessionRecord *session)
{
    for (size_t i = 0; i < agent_count; i++) {
        const agent_t *agent = agents[i];
        if (agent->alive && text_equal(agent->session_id, session->id)) {
            expect(session->phase != SESSION_RECORD__PHASE__DORMANT &&
                       session->execution_number == agent->execution_number,
                   "agent %zu outlives its execution", i);
        }
    }
    if (session->cancelling || session->phase == SESSION_RECORD__PHASE__STOPPING) {
        excuse_granted_prompts(session);
    }
}

/* Each chunk is "<AGENT NUMBER>", and must be the next that its agent said. */
static void see_output(const Message *entry)
{
    for (char *at = strchr(entry->text, '<'); at; at = strchr(at, '<')) {
        agent_t *agent = agents[strtol(at + 1, &at, 10)];
        expect(strtol(at, &at, 10) == ++agent->chunks_stored &&
                   text_equal(entry->session_id, agent->session_id),
               "output of agent %zu was stored twice, or out of its place", agent->index);
    }
}

static void see_failure(const Failure *failure)
{
    const char *const texts[] = {failure->message, failure->hint, failure->details};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        expect(!strstr(texts[i], AGENT_SECRET) && !strstr(texts[i], "/nonexistent"),
               "a failure holds a local path: %s", texts[i]);
    }
    REACHED_IF(text_equal(failure->cause, "delivery_uncertain"), DELIVERY_UNCERTAIN);
    REACHED_IF(text_equal(failure->cause, "launcher_gone"), STRANDED);
    REACHED_IF(failure->category == FAILURE__CATEGORY__PR_ALREADY_CLOSED, GATE_CLOSED);
}

static void see_task(const TaskRecord *before, const TaskRecord *task)
{
    expect(before || !text_in_list(task->id, spent_ids, spent_id_count), "task %s came back",
           task->id);
    expect(!before || task->revision >= before->revision, "task %s went back a revision", task->id);
    if (!before || before->waiting_for != task->waiting_for) {
        REACHED_IF(task->waiting_for == TASK__WAITING_FOR__WIP_SLOT, WAITED_FOR_STEP);
        REACHED_IF(task->waiting_for == TASK__WAITING_FOR__LAUNCHER_SLOT, WAITED_FOR_LAUNCHER);
        REACHED_IF(task->waiting_for == TASK__WAITING_FOR__PAUSED, WAITED_FOR_RESUME);
        REACHED_IF(task->waiting_for == TASK__WAITING_FOR__LAUNCHER_LABELS, WAITED_FOR_LABEL);
        REACHED_IF(task->waiting_for == TASK__WAITING_FOR__WORKSPACE_LIMIT, WAITED_FOR_WORKSPACE);
    }
}

static void see_event(const Event *event)
{
    bool sends = event->kind == EVENT__KIND__MESSAGE_SENT;
    expect(!text_in_list(sends ? event->message_id : event->request_key, spent_ids, spent_id_count),
           "a request took effect after it was refused");
}

void checker_see_purge(const TaskRecord *task)
{
    REACHED(PURGED);
    ARENA_PUSH(simulation.arena, spent_ids, spent_id_count, task->id);
    for (size_t i = 0; i < agent_count; i++) {
        expect(!agents[i]->alive || !text_equal(agents[i]->task_id, task->id),
               "agent %zu outlives its task", i);
    }
}

void checker_see_row(table_t table, const void *before, const void *after)
{
    if (table == TABLE_TASKS) {
        see_task(before, after);
        checker_see_placement(before, after);
    } else if (table == TABLE_SESSIONS) {
        see_session(after);
        checker_see_launch(before, after);
    } else if (table == TABLE_HISTORY) {
        see_event(after);
    } else if (table == TABLE_FAILURES) {
        see_failure(after);
    } else if (table == TABLE_TRANSCRIPT &&
               ((const Message *)after)->kind == MESSAGE__KIND__AGENT) {
        see_output(after);
    }
}

static void check_step(const Step *step, rows_t tasks)
{
    int32_t admitted = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        admitted +=
            task->admitted && !task->archived_at && text_equal(task->workflow_step_id, step->id);
    }
    const StepLoad *load = committed_row(TABLE_STEPS, "", step->id);
    expect(admitted <= step->wip_limit, "%s is over its WIP limit", step->name);
    expect(admitted == load->admitted_tasks, "%s has miscounted its tasks", step->name);
}

static void check_launcher(const LauncherRecord *launcher, rows_t sessions)
{
    int32_t used = 0;
    for (size_t i = 0; i < sessions.count; i++) {
        const SessionRecord *session = sessions.items[i];
        used += session->phase != SESSION_RECORD__PHASE__DORMANT &&
                session->launcher_epoch == launcher->epoch;
    }
    expect(used == launcher->used_slots, "%s has miscounted its slots", launcher->name);
}

void checker_see_commit(void)
{
    const Workflow *workflow = simulation.world->workflow;
    rows_t tasks = committed_rows(TABLE_TASKS, NULL);
    for (size_t i = 0; i < workflow->n_steps; i++) {
        if (workflow->steps[i]->wip_limit) {
            check_step(workflow->steps[i], tasks);
        }
    }
    checker_see_workspace();
    rows_t launchers = committed_rows(TABLE_LAUNCHERS, NULL);
    rows_t sessions = committed_rows(TABLE_SESSIONS, NULL);
    for (size_t i = 0; i < launchers.count; i++) {
        check_launcher(launchers.items[i], sessions);
    }
}
