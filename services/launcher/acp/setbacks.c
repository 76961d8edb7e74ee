#include "services/launcher/acp/setbacks.h"

#include "common/base/text.h"
#include "services/launcher/acp/client.h"
#include "services/launcher/acp/errors.h"

enum {
    MAX_ERROR_TEXT_BYTES = 64 * 1024,
    HTTP_UNAUTHORIZED = 401,
    /* The earlier attempts let Claude renew a token that has expired. */
    LAST_UNAUTHORIZED_ATTEMPT = 3,
};

void setbacks_free(setbacks_t *setbacks)
{
    buffer_free(&setbacks->error_text);
}

void setbacks_begin_turn(client_t *client, const char *prompt)
{
    setbacks_free(&client->setbacks);
    /* One of the agent's own commands, such as /compact, may have nothing to say. */
    client->setbacks = (setbacks_t){
        .needs_answer = client->known && client->known->hides_empty_replies && prompt[0] != '/'};
}

static void note_retry(client_t *client)
{
    if (client->in_turn && !client->setbacks.retry_is_noted) {
        client->setbacks.retry_is_noted = true;
        transcript_notice(client->spec.transcript,
                          "A request to the agent's provider failed. The agent is trying again.");
    }
}

/* Codex marks its thread as failed, says the error as if it were an answer, and ends the turn. */
static void take_codex_news(client_t *client, const json_t *news)
{
    const char *status = wire_text(json_object_get(news, "threadStatus"), "type");
    if (text_equal(status, "systemError")) {
        client->setbacks.has_failed = true;
    } else if (text_equal(status, "active")) {
        client->setbacks.has_failed = false;
    }
    if (wire_has(json_object_get(news, "error"), "willRetry")) {
        note_retry(client);
    }
}

bool setbacks_take_update(client_t *client, const json_t *update)
{
    if (!client->known || !client->in_turn) {
        return false;
    }
    setbacks_t *setbacks = &client->setbacks;
    const char *kind = wire_text(update, "sessionUpdate");
    bool is_speech = text_equal(kind, "agent_message_chunk");
    if (is_speech || text_equal(kind, "tool_call")) {
        setbacks->needs_answer = false;
    } else if (text_equal(kind, "session_info_update")) {
        take_codex_news(client, json_object_get(json_object_get(update, "_meta"), "codex"));
    }
    if (!is_speech || !setbacks->has_failed) {
        return false;
    }
    /* Whole chunks only, since half a secret would escape redaction. */
    const char *text = wire_text(json_object_get(update, "content"), "text");
    if (setbacks->error_text.size + strlen(text) <= MAX_ERROR_TEXT_BYTES) {
        buffer_append_text(&setbacks->error_text, text);
    }
    return true;
}

void setbacks_take_claude_retry(client_t *client, const json_t *message)
{
    if (!client->in_turn || !text_equal(wire_text(message, "subtype"), "api_retry")) {
        return;
    }
    if (wire_integer(message, "error_status") != HTTP_UNAUTHORIZED) {
        note_retry(client);
    } else if (wire_integer(message, "attempt") >= LAST_UNAUTHORIZED_ATTEMPT) {
        client_fail(client, FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED,
                    "the provider keeps answering with HTTP 401");
    }
}

bool setbacks_fail_turn(client_t *client)
{
    const setbacks_t *setbacks = &client->setbacks;
    if (setbacks->has_failed) {
        const char *text = buffer_text(&setbacks->error_text);
        client_fail(client, error_cause_of_words(text), text);
    } else if (setbacks->needs_answer) {
        client_fail(client, FAILURE_FACTS__CAUSE__EMPTY_ANSWER,
                    "the turn ended with no text and no tool call");
    }
    return setbacks->has_failed || setbacks->needs_answer;
}
