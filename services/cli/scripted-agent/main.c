/* slipway-storm-agent: plays the turns that a storm's prompts describe, and writes down what it is
 * given. It is a program of its own because `slipway` takes many times longer to load. */
#include "common/api/storm.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/cli/scripted-agent/acp.h"
#include "services/cli/scripted-agent/wire.h"
#include "services/cli/scripted-agent/witness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* A task has one conversation, and all that it remembers is kept by folder. */
#define SESSION_ID "storm"

enum {
    CHUNK_BYTES = 2048
};

typedef struct {
    arena_t *arena;
    const char *storm_folder;
    const char *place_path;
    int journal;
    int64_t spawned_us; /* until the first turn */
    int64_t step_number;

    json_t *prompt_id; /* while a turn is open */
    cue_t cue;
    int64_t began_us;
    int64_t said_bytes;
} agent_t;

static void note(const agent_t *agent, observation_t observation)
{
    observation.task_number = agent->cue.task_number;
    /* Going on unrecorded would make a launch look lost, or hide a second one. */
    if (!witness_note(agent->journal, observation)) {
        perror("could not write the storm's journal");
        exit(EXIT_FAILURE);
    }
}

static void end_turn(agent_t *agent, TraceTurn__End end)
{
    static const char *const ERRORS[] = {
        [TRACE_TURN__END__AGENT_ERROR] = "the script says to fail",
        [TRACE_TURN__END__RATE_LIMITED] = "rate limit",
        [TRACE_TURN__END__QUOTA_EXHAUSTED] = "quota",
        [TRACE_TURN__END__AUTHENTICATION_REQUIRED] = "authentication required",
    };
    note(agent, (observation_t){.end = end});
    if (end == TRACE_TURN__END__AGENT_EXITED) {
        exit(EXIT_FAILURE);
    }
    if ((size_t)end < COUNT_OF(ERRORS) && ERRORS[end]) {
        wire_refuse(agent->prompt_id, WIRE_INTERNAL_ERROR, ERRORS[end]);
    } else {
        const char *reason = end == TRACE_TURN__END__CANCELLED ? "cancelled" : "end_turn";
        wire_reply(agent->prompt_id, json_pack("{ss}", "stopReason", reason));
    }
    json_decref(agent->prompt_id);
    agent->prompt_id = NULL;
}

static void say_chunk(agent_t *agent)
{
    static const char WORDS[] = "scripted output\n";
    char chunk[CHUNK_BYTES + 1] = "";
    int64_t size = MIN(agent->cue.turn.output_bytes - agent->said_bytes, CHUNK_BYTES);
    for (int64_t i = 0; i < size; i++) {
        chunk[i] = WORDS[(size_t)i % strlen(WORDS)];
    }
    acp_say(SESSION_ID, chunk);
    agent->said_bytes += size;
}

/* Spreads the output over the turn. Returns when a message waits, or only a message can follow. */
static void play(agent_t *agent)
{
    const TraceTurn *turn = &agent->cue.turn;
    while (agent->prompt_id) {
        bool all_said = agent->said_bytes == turn->output_bytes;
        if (all_said && turn->end == TRACE_TURN__END__CANCELLED) {
            return;
        }
        double share = all_said ? 1 : (double)agent->said_bytes / turn->output_bytes;
        int64_t due_us = agent->began_us + (int64_t)(share * turn->duration_ms * 1000);
        int64_t wait_us = due_us - clock_monotonic_us();
        if (wait_us > 0 && wire_wait(wait_us)) {
            return;
        }
        if (all_said) {
            end_turn(agent, turn->end);
        } else {
            say_chunk(agent);
        }
    }
}

static void begin_turn(agent_t *agent, json_t *id, const json_t *params)
{
    arena_t *arena = arena_new();
    /* A prompt that comes amid a turn is written down like any other. */
    if (agent->prompt_id) {
        end_turn(agent, TRACE_TURN__END__CANCELLED);
    }
    agent->cue = script_take_cue(arena, acp_prompt_text(arena, params), agent->place_path);
    observation_t observation = {.spawned_us = agent->spawned_us,
                                 .prompt_number = agent->cue.prompt_number,
                                 .step_number = agent->step_number};
    witness_look(arena, &observation);
    note(agent, observation);
    arena_destroy(&arena);

    TraceTurn *turn = &agent->cue.turn;
    if (turn->end < TRACE_TURN__END__AGENT_EXITED) {
        /* A long turn without any event would count as a failure. */
        turn->output_bytes = MAX(turn->output_bytes, 1);
    }
    agent->spawned_us = 0;
    agent->prompt_id = json_incref(id);
    agent->began_us = clock_monotonic_us();
    agent->said_bytes = 0;
}

static void open_session(agent_t *agent, json_t *id, const json_t *params)
{
    const char *folder = acp_text(params, "cwd");
    if (!folder || chdir(folder) != 0) {
        wire_refuse(id, WIRE_INVALID_PARAMS, "a session needs a folder");
        return;
    }
    /* FNV-1a. */
    unsigned long long hash = 14695981039346656037ULL;
    for (const char *letter = folder; *letter; letter++) {
        hash = (hash ^ (unsigned char)*letter) * 1099511628211ULL;
    }
    agent->place_path = arena_printf(agent->arena, "%s/place-%llx", agent->storm_folder, hash);
    wire_reply(id, json_pack("{ss}", "sessionId", SESSION_ID));
}

static void on_message(agent_t *agent, const json_t *message)
{
    json_t *id = json_object_get(message, "id");
    const json_t *params = json_object_get(message, "params");
    const char *method = acp_text(message, "method");
    if (!id || !method) {
        if (text_equal(method, "session/cancel") && agent->prompt_id) {
            end_turn(agent, TRACE_TURN__END__CANCELLED);
        }
    } else if (text_equal(method, "initialize")) {
        wire_reply(id, acp_introduction(STORM_AGENT));
    } else if (text_equal(method, "session/new") || text_equal(method, "session/resume")) {
        open_session(agent, id, params);
    } else if (text_equal(method, "session/set_mode")) {
        if (!text_to_integer(text_or(acp_text(params, "modeId"), ""), &agent->step_number)) {
            agent->step_number = 0;
        }
        wire_reply(id, json_object());
    } else if (text_equal(method, "session/prompt") && agent->place_path) {
        begin_turn(agent, id, params);
    } else {
        wire_refuse(id, WIRE_UNKNOWN_METHOD, "the storm agent has no such method");
    }
}

int main(void)
{
    static agent_t agent;
    agent.spawned_us = clock_monotonic_us();
    agent.storm_folder = getenv(STORM_FOLDER_VARIABLE);
    if (text_empty(agent.storm_folder)) {
        fputs(STORM_AGENT " is started by a launcher, for `slipway storm replay`.\n", stderr);
        return EXIT_FAILURE;
    }
    agent.arena = arena_new();
    agent.journal = witness_open(agent.arena, agent.storm_folder);
    if (agent.journal < 0) {
        perror("could not open the storm's journal");
        return EXIT_FAILURE;
    }
    for (json_t *message = wire_receive(); message; message = wire_receive()) {
        on_message(&agent, message);
        json_decref(message);
        play(&agent);
    }
    return EXIT_SUCCESS;
}
