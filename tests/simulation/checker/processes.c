/* Guarantees 2, 3 and 9, as agents meet them. */
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"

#include <string.h>

static const SessionRecord *session_of(const agent_t *agent)
{
    return committed_row(TABLE_SESSIONS, agent->task_id, agent->session_id);
}

void checker_note_start(agent_t *agent)
{
    const SessionRecord *session = session_of(agent);
    expect(session && session->phase != SESSION_RECORD__PHASE__DORMANT,
           "agent %zu started for no committed execution", agent->index);
    agent->execution_number = session ? session->execution_number : 0;
    int32_t neighbours = 0;
    for (size_t i = 0; i < agent_count; i++) {
        const agent_t *other = agents[i];
        bool same_session = text_equal(other->session_id, agent->session_id);
        bool same_machine = other->node->machine == agent->node->machine;
        neighbours += other->alive && same_machine;
        expect(!same_session || !other->alive, "agents %zu and %zu are alive for one session", i,
               agent->index);
        expect(!same_session || other->execution_number != agent->execution_number,
               "agents %zu and %zu ran for one execution", i, agent->index);
        expect(same_machine || !other->prompts_taken ||
                   !text_equal(other->task_id, agent->task_id) ||
                   other->checkout_generation != agent->checkout_generation,
               "agents %zu and %zu have one task's checkouts on two launchers", i, agent->index);
    }
    expect(neighbours < agent->node->machine->slots, "%s is over its slots",
           agent->node->machine->name);
}

static bool person_has_asked_since(const known_message_t *message)
{
    rows_t events = committed_rows(TABLE_HISTORY, message->task->id);
    for (size_t i = (size_t)message->history_at_last_write; i < events.count; i++) {
        const Event *event = events.items[i];
        bool asks = event->kind == EVENT__KIND__STARTED || event->kind == EVENT__KIND__CONTINUED ||
                    event->kind == EVENT__KIND__MESSAGE_SENT ||
                    event->kind == EVENT__KIND__RECOVERY_STARTED ||
                    event->kind == EVENT__KIND__MOVED;
        if (asks && !text_empty(event->request_key)) {
            return true;
        }
    }
    return false;
}

static void check_message(known_message_t *message, const agent_t *agent)
{
    expect(text_equal(message->task->id, agent->task_id), "%s reached another task's agent",
           message->mark);
    if (message->last_taker) {
        expect(message->last_taker != agent && person_has_asked_since(message),
               "%s reached an agent again, and no person had asked", message->mark);
        REACHED(PROMPT_ASKED_AGAIN);
    }
    REACHED(PROMPT_WRITTEN);
    message->last_taker = agent;
    message->history_at_last_write = (int64_t)committed_rows(TABLE_HISTORY, agent->task_id).count;
}

void checker_note_prompt(const agent_t *agent, const char *text)
{
    expect(!text_blank(text), "agent %zu was given an empty prompt", agent->index);
    for (size_t i = 0; i < known_message_count; i++) {
        if (strstr(text, known_messages[i]->mark)) {
            check_message(known_messages[i], agent);
        }
    }
    int64_t taken = 0;
    for (size_t i = 0; i < agent_count; i++) {
        taken +=
            text_equal(agents[i]->session_id, agent->session_id) ? agents[i]->prompts_taken : 0;
    }
    expect(session_of(agent) && taken <= session_of(agent)->prompt_generation,
           "agent %zu was given a prompt that had no committed grant", agent->index);
}

void checker_note_shelving(const char *task_id)
{
    REACHED(SHELVED);
    for (size_t i = 0; i < agent_count; i++) {
        const agent_t *agent = agents[i];
        expect(!agent->alive || agent->node->machine != simulation.node->machine ||
                   !text_equal(agent->task_id, task_id),
               "checkouts were shelved under agent %zu", i);
    }
}

void checker_note_report(const Report *report)
{
    const SessionRecord *session =
        committed_row(TABLE_SESSIONS, report->task_id, report->stamp->session_id);
    REACHED_IF(session && session->execution_number > report->stamp->execution_number,
               STALE_REPORT);
}
