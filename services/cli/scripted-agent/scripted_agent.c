#include "services/cli/scripted-agent/scripted_agent.h"

#include "common/base/id.h"
#include "common/base/text.h"
#include "services/cli/command/command.h"
#include "services/cli/scripted-agent/acp.h"
#include "services/cli/scripted-agent/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOTES_FILE "SCRIPTED_NOTES.md"
#define TOOL_TITLE "Add a line to " NOTES_FILE
#define ALLOW_OPTION "allow"

enum {
    MAX_NOTE_BYTES = 400
};

/* It holds one session at a time, and works in that session's folder. */
typedef struct {
    arena_t *turn_arena;
    char *session_id;
    bool resumed;
    json_t *prompt_id; /* while a turn is open */
    const char *note;
    const char *tool_call_id;
    json_int_t permission_id;
} agent_t;

static void end_turn(agent_t *agent, const char *stop_reason)
{
    wire_reply(agent->prompt_id, json_pack("{ss}", "stopReason", stop_reason));
    json_decref(agent->prompt_id);
    agent->prompt_id = NULL;
    arena_reset(agent->turn_arena);
}

static void end_tool_call(const agent_t *agent, const char *status)
{
    acp_update(agent->session_id, json_pack("{ss ss ss}", "sessionUpdate", "tool_call_update",
                                            "toolCallId", agent->tool_call_id, "status", status));
}

/* Returns 0 or an errno. A repository may hold a link of that name, to anywhere. */
static int append_note(const char *note)
{
    int file = open(NOTES_FILE, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno;
    }
    int error = dprintf(file, "- The scripted agent was asked: %s\n", note) < 0 ? errno : 0;
    close(file);
    return error;
}

static void finish_turn(agent_t *agent, bool allowed)
{
    int error = allowed ? append_note(agent->note) : 0;
    end_tool_call(agent, allowed && error == 0 ? "completed" : "failed");
    if (!allowed) {
        acp_say(agent->session_id, "You refused, so I changed nothing.");
    } else if (error != 0) {
        acp_say(agent->session_id,
                arena_printf(agent->turn_arena, "I could not write " NOTES_FILE ": %s.",
                             strerror(error)));
    } else {
        acp_say(agent->session_id,
                "I copied your prompt into " NOTES_FILE ". That is all that I can do.");
    }
    end_turn(agent, "end_turn");
}

static void ask_permission(agent_t *agent)
{
    json_t *options =
        json_pack("[{ss ss ss} {ss ss ss}]", "optionId", ALLOW_OPTION, "name", "Allow", "kind",
                  "allow_once", "optionId", "reject", "name", "Reject", "kind", "reject_once");
    wire_request(++agent->permission_id, "session/request_permission",
                 json_pack("{ss s{ss ss ss} so}", "sessionId", agent->session_id, "toolCall",
                           "toolCallId", agent->tool_call_id, "title", TOOL_TITLE, "kind", "edit",
                           "options", options));
}

static void start_turn(agent_t *agent, json_t *id, const json_t *params)
{
    if (!agent->session_id || !text_equal(acp_text(params, "sessionId"), agent->session_id) ||
        agent->prompt_id) {
        wire_refuse(id, WIRE_INVALID_PARAMS, "that session is unknown or busy");
        return;
    }
    arena_t *arena = agent->turn_arena;
    const char *prompt = acp_prompt_text(arena, params);
    agent->prompt_id = json_incref(id);
    agent->note = text_printable(arena, text_cut(arena, prompt, MAX_NOTE_BYTES), false);
    agent->tool_call_id = id_new(arena);

    acp_say(agent->session_id,
            "I am a scripted agent, not a model: I take the same steps for every prompt.");
    if (agent->resumed) {
        acp_say(agent->session_id, " This conversation was resumed.");
        agent->resumed = false;
    }
    acp_update(agent->session_id, json_pack("{ss ss ss ss ss}", "sessionUpdate", "tool_call",
                                            "toolCallId", agent->tool_call_id, "title", TOOL_TITLE,
                                            "kind", "edit", "status", "pending"));
    if (strcasestr(prompt, "permission")) {
        ask_permission(agent);
    } else {
        finish_turn(agent, true);
    }
}

static void cancel_turn(agent_t *agent)
{
    if (agent->prompt_id) {
        end_tool_call(agent, "failed");
        end_turn(agent, "cancelled");
    }
}

static void on_permission_reply(agent_t *agent, const json_t *id, const json_t *result)
{
    if (!agent->prompt_id || json_integer_value(id) != agent->permission_id) {
        return;
    }
    const json_t *outcome = json_object_get(result, "outcome");
    if (text_equal(acp_text(outcome, "outcome"), "cancelled")) {
        cancel_turn(agent);
    } else {
        finish_turn(agent, text_equal(acp_text(outcome, "optionId"), ALLOW_OPTION));
    }
}

/* The script remembers nothing, so any session can be resumed. */
static void open_session(agent_t *agent, json_t *id, const json_t *params, bool resume)
{
    cancel_turn(agent);
    const char *session_id = resume ? acp_text(params, "sessionId") : id_new(agent->turn_arena);
    const char *folder = acp_text(params, "cwd");
    if (text_empty(session_id) || !text_starts_with(folder, "/") || chdir(folder) != 0) {
        wire_refuse(id, WIRE_INVALID_PARAMS, "a session needs an id and an absolute folder");
        return;
    }
    free(agent->session_id);
    agent->session_id = memory_copy_text(session_id);
    agent->resumed = resume;
    wire_reply(id, resume ? json_object() : json_pack("{ss}", "sessionId", session_id));
}

static void on_message(agent_t *agent, const json_t *message)
{
    json_t *id = json_object_get(message, "id");
    const json_t *params = json_object_get(message, "params");
    const char *method = acp_text(message, "method");
    if (!method) {
        on_permission_reply(agent, id, json_object_get(message, "result"));
    } else if (!id) {
        if (text_equal(method, "session/cancel")) {
            cancel_turn(agent);
        }
    } else if (text_equal(method, "initialize")) {
        wire_reply(id, acp_introduction("slipway-scripted-agent"));
    } else if (text_equal(method, "session/new")) {
        open_session(agent, id, params, false);
    } else if (text_equal(method, "session/resume")) {
        open_session(agent, id, params, true);
    } else if (text_equal(method, "session/prompt")) {
        start_turn(agent, id, params);
    } else {
        wire_refuse(id, WIRE_UNKNOWN_METHOD, "the scripted agent has no such method");
    }
}

int scripted_agent_main(int argc, char **argv)
{
    if (argc > 1) {
        puts("Usage: slipway scripted-agent\n\n"
             "The agent of `slipway up --demo`: a fixed script, not a model. It speaks ACP on\n"
             "standard input and output, and copies each prompt into " NOTES_FILE ".\n"
             "It asks first if the prompt has the word \"permission\".");
        return text_equal(argv[1], "--help") ? EXIT_SUCCESS : EXIT_USAGE;
    }
    agent_t agent = {.turn_arena = arena_new()};
    for (json_t *message = wire_receive(); message; message = wire_receive()) {
        on_message(&agent, message);
        json_decref(message);
    }
    json_decref(agent.prompt_id);
    free(agent.session_id);
    arena_destroy(&agent.turn_arena);
    return EXIT_SUCCESS;
}
