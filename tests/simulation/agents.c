#include "tests/simulation/agents.h"

#include "common/base/text.h"
#include "services/launcher/acp/acp.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/platform/events.h"

#include <signal.h>

agent_t **agents;
size_t agent_count;

void agents_begin(void)
{
    agents = NULL;
    agent_count = 0;
}

static bool can_speak(const agent_t *agent)
{
    return agent->alive && !agent->stopping && !agent->destroyed;
}

static void tell_gone(void *context)
{
    agent_t *agent = context;
    if (!agent->destroyed) {
        process_end_t end = {.signal_number = SIGKILL};
        agent->spec.events->on_gone(agent->spec.context, end, AGENT_SECRET);
    }
}

static void die(void *context)
{
    agent_t *agent = context;
    if (agent->alive) {
        trace("agent %zu is dead", agent->index);
        agent->alive = false;
        event_after(agent->node, between(10, MS(2)), tell_gone, agent);
    }
}

static void become_ready(void *context)
{
    agent_t *agent = context;
    if (can_speak(agent) && mishap(5)) {
        die(agent);
    } else if (can_speak(agent)) {
        bool lost =
            !text_empty(agent->spec.start->conversation) && !agent->prompts_taken && chance(10);
        agent->spec.events->on_ready(agent->spec.context, "conversation", lost);
    }
}

static void type_line(void *context)
{
    agent_t *agent = context;
    if (can_speak(agent) && agent->idle && !simulation.calm) {
        agent->idle = false;
        REACHED(LINE_TYPED);
        agent->spec.events->on_line_typed(agent->spec.context, "member");
    }
}

static void end_turn(agent_t *agent)
{
    agent->in_turn = false;
    agent->idle = true;
    if (chance(15)) {
        event_after(agent->node, between(1, MS(500)), type_line, agent);
    } else if (mishap(10)) {
        event_after(NULL, between(1, MS(500)), die, agent);
    }
    agent->spec.events->on_turn_ended(agent->spec.context, chance(92) ? "end_turn" : "max_tokens");
}

static void work(void *context)
{
    agent_t *agent = context;
    if (!can_speak(agent) || !agent->in_turn) {
        return;
    }
    if (mishap(4)) {
        die(agent);
    } else if (chance(35)) {
        end_turn(agent);
    } else {
        transcript_stream(
            agent->spec.transcript, MESSAGE__KIND__AGENT,
            arena_printf(simulation.arena, "<%zu %d>", agent->index, ++agent->chunks_said));
        event_after(agent->node, between(1, MS(mishap(10) ? 3000 : 80)), work, agent);
        agent->spec.events->on_activity(agent->spec.context);
    }
}

static void begin_turn(driver_t *driver)
{
    agent_t *agent = (agent_t *)driver;
    agent->in_turn = true;
    event_after(agent->node, between(1, MS(mishap(20) ? 2000 : 50)), work, agent);
}

static void prompt(driver_t *driver, const char *text)
{
    agent_t *agent = (agent_t *)driver;
    if (agent->alive) {
        trace("agent %zu is given: %s", agent->index, text);
        agent->prompts_taken++;
        checker_note_prompt(agent, text);
    }
    begin_turn(driver);
}

static void configure(driver_t *driver, UNUSED const AgentSettings *settings)
{
    agent_t *agent = (agent_t *)driver;
    agent->idle = false;
    event_after(agent->node, between(1, MS(mishap(10) ? 1000 : 60)), become_ready, agent);
}

static bool is_allowed(const node_t *node)
{
    return machine_monotonic_us(node->machine) / 1000 < node->allowed_until_ms;
}

static driver_t *start(const driver_spec_t *spec)
{
    agent_t *agent = ARENA_NEW(simulation.arena, agent_t);
    agent->driver = (driver_t){.type = &ACP_DRIVER, .known_agent = ""};
    agent->spec = *spec;
    agent->index = agent_count;
    agent->node = simulation.node;
    agent->leases_lost = agent->node->leases_lost;
    agent->task_id =
        arena_text(simulation.arena, environment_get(&spec->environment, "SLIPWAY_TASK_ID"));
    agent->session_id = arena_text(simulation.arena, spec->session_id);
    agent->checkout_generation = spec->start->workbench->generation;
    agent->alive = true;
    trace("agent %zu starts for session %s", agent->index, agent->session_id);
    if (is_allowed(agent->node)) {
        checker_note_start(agent);
    } else {
        die(agent);
    }
    ARENA_PUSH(simulation.arena, agents, agent_count, agent);
    configure(&agent->driver, NULL);
    return &agent->driver;
}

static void take_cancel(void *context)
{
    agent_t *agent = context;
    if (can_speak(agent) && agent->in_turn) {
        end_turn(agent);
    }
}

static void cancel(driver_t *driver)
{
    if (chance(70)) {
        event_after(simulation.node, between(1, MS(5)), take_cancel, driver);
    }
}

static void stop(driver_t *driver, stop_t how)
{
    ((agent_t *)driver)->stopping = true;
    if (how == STOP_BY_KILLING || chance(85)) {
        event_after(NULL, between(1, MS(30)), die, driver);
    }
}

static void destroy(driver_t **driver)
{
    agent_t *agent = (agent_t *)*driver;
    agent->destroyed = true;
    event_after(NULL, between(1, MS(30)), die, agent);
    *driver = NULL;
}

static void pause_reading(UNUSED driver_t *driver, bool paused)
{
    expect(!paused, "a few chunks filled an outbox");
}

const driver_type_t ACP_DRIVER = {.start = start,
                                  .configure = configure,
                                  .prompt = prompt,
                                  .cancel = cancel,
                                  .release_line = begin_turn,
                                  .pause = pause_reading,
                                  .stop = stop,
                                  .destroy = destroy};

void agents_kill_all(node_t *node)
{
    node->leases_lost++;
    for (size_t i = 0; i < agent_count; i++) {
        if (agents[i]->node == node && agents[i]->alive) {
            REACHED(GUARDIAN_KILLED);
            event_after(NULL, between(1, MS(30)), die, agents[i]);
        }
    }
}

/* The guardian is a process of its own, so it acts while its launcher is frozen. */
static void enforce_lease(void *context)
{
    if (!is_allowed(context)) {
        agents_kill_all(context);
    }
}

void guardian_allow_until(UNUSED guardian_t *guardian, int64_t deadline_ms)
{
    node_t *node = simulation.node;
    int64_t left_us = MS(deadline_ms) - machine_monotonic_us(node->machine);
    node->allowed_until_ms = deadline_ms;
    event_after(NULL, left_us > 0 ? machine_true_us(node->machine, left_us) : 0, enforce_lease,
                node);
}

guardian_t *guardian_start(UNUSED struct event_base *loop, UNUSED int lock_descriptor)
{
    return NULL;
}

void guardian_destroy(UNUSED guardian_t **guardian)
{
}
