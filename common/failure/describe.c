#include "common/failure/failure.h"

#include "common/base/buffer.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/causes.h"
#include "common/failure/redact.h"

#include <ctype.h>
#include <string.h>

/* Two names and the longest wording fit in a message. */
enum {
    MAX_NAME_BYTES = 160
};

/* Names that are safe to show. Each may be empty. */
typedef struct {
    const char *repository;
    const char *agent;
    const char *ref;
} names_t;

/* In "feature/login" the slash follows a word. In "/srv", "~/src", "../x" and a URL it does not. */
static bool holds_path(const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        unsigned char before = slash == name ? ' ' : (unsigned char)slash[-1];
        if (before < 0x80 && !isalnum(before) && before != '_' && before != '+') {
            return true;
        }
    }
    return strchr(name, '\\') != NULL;
}

static bool holds_credential(arena_t *arena, const char *name)
{
    const char *colon = strchr(name, ':');
    return (colon && strchr(colon, '@')) || !text_equal(redact(arena, name, NULL, 0), name);
}

/* People choose names, so one may be anything. A doubtful one is left out, not patched. */
static const char *safe_name(arena_t *arena, const char *name)
{
    if (text_blank(name) || holds_path(name) || holds_credential(arena, name)) {
        return "";
    }
    const char *shown = text_trim(arena, text_printable(arena, name, false));
    if (strlen(shown) <= MAX_NAME_BYTES) {
        return shown;
    }
    return arena_printf(arena, "%s...", text_cut(arena, shown, MAX_NAME_BYTES));
}

static void append_named(buffer_t *message, const char *kind, const char *name)
{
    if (*name) {
        buffer_printf(message, "%s \"%s\"", kind, name);
    } else if (*kind) {
        buffer_printf(message, "the %s", kind);
    }
}

static const char *word_message(arena_t *arena, const char *wording, const names_t *names)
{
    buffer_t message = {0};
    for (const char *brace = NULL; (brace = strchr(wording, '{'));) {
        buffer_append(&message, wording, (size_t)(brace - wording));
        if (text_starts_with(brace, "{repository}")) {
            append_named(&message, "repository", names->repository);
        } else if (text_starts_with(brace, "{agent}")) {
            append_named(&message, "agent", names->agent);
        } else {
            append_named(&message, "", names->ref);
        }
        wording = strchr(brace, '}') + 1;
    }
    buffer_append_text(&message, wording);
    return text_cut(arena, buffer_finish(&message, arena), FAILURE_MAX_MESSAGE_BYTES);
}

static const char *choose_hint(arena_t *arena, const failure_cause_t *cause, const char *agent_name)
{
    const known_agent_t *agent = known_agent_named(agent_name);
    return agent && cause->advice != ADVICE_NONE ? failure_advice(arena, cause->advice, agent)
                                                 : cause->hint;
}

static const char *stage_words(FailureFacts__Stage stage)
{
    static const char *const WORDS[] = {
        [FAILURE_FACTS__STAGE__ADMISSION] = "while deciding whether to start",
        [FAILURE_FACTS__STAGE__RESOLVE] = "while looking up the branch",
        [FAILURE_FACTS__STAGE__FETCH] = "while fetching",
        [FAILURE_FACTS__STAGE__CHECKOUT] = "while making the checkout",
        [FAILURE_FACTS__STAGE__SETUP] = "while running the set-up command",
        [FAILURE_FACTS__STAGE__SPAWN] = "while starting the agent's program",
        [FAILURE_FACTS__STAGE__HANDSHAKE] = "while opening a conversation with the agent",
        [FAILURE_FACTS__STAGE__RESUME] = "while resuming the conversation",
        [FAILURE_FACTS__STAGE__CONFIGURE] = "while setting the agent's model and mode",
        [FAILURE_FACTS__STAGE__PROMPT] = "before the agent had answered the prompt",
        [FAILURE_FACTS__STAGE__TURN] = "during the agent's turn",
        [FAILURE_FACTS__STAGE__GITHUB] = "while checking pull requests on GitHub",
    };
    return (size_t)stage < COUNT_OF(WORDS) ? WORDS[stage] : NULL;
}

static const char *word_details(arena_t *arena, const FailureFacts *facts)
{
    buffer_t details = {0};
    if (stage_words(facts->stage)) {
        buffer_printf(&details, "It happened %s. ", stage_words(facts->stage));
    }
    if (facts->signal_number) {
        buffer_printf(&details, "The process was ended by signal %d. ", facts->signal_number);
    } else if (facts->exit_code) {
        buffer_printf(&details, "The process exited with status %d. ", facts->exit_code);
    }
    if (facts->error_code) {
        buffer_printf(&details, "The agent's error code was %d. ", facts->error_code);
    }
    if (facts->timeout_s) {
        buffer_printf(&details, "The time limit was %d s. ", facts->timeout_s);
    }
    const char *trimmed = text_trim(arena, buffer_finish(&details, arena));
    return text_cut(arena, trimmed, FAILURE_MAX_DETAILS_BYTES);
}

static void offer_actions(arena_t *arena, Failure *failure, const failure_context_t *context)
{
    bool reopened = text_equal(failure->cause, "pr_not_closed");
    const bool holds[] = {
        [OFFERED_ALWAYS] = true,
        [OFFERED_FOR_A_ROW] = !text_empty(failure->task_repository_id),
        [OFFERED_IF_REVIEW_CAN_END] = context->review_can_end && !reopened,
        [OFFERED_IF_REOPENED] = reopened,
        [OFFERED_IF_STRANDED] = context->stranded,
    };
    for (size_t i = 0; i < RECOVERY_ACTION_COUNT; i++) {
        const recovery_action_t *action = &RECOVERY_ACTIONS[i];
        if (action->category == failure->category && holds[action->condition]) {
            PROTO_PUSH(arena, failure, recovery_actions, action->name);
        }
    }
}

/* These would strike any repository or profile on that launcher. */
static bool launcher_at_fault(const failure_cause_t *cause)
{
    switch (cause->cause) {
    case FAILURE_FACTS__CAUSE__DISK_FULL:
    case FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED:
    case FAILURE_FACTS__CAUSE__LAUNCHER_LOST:
    case FAILURE_FACTS__CAUSE__LAUNCHER_GONE:
    case FAILURE_FACTS__CAUSE__DELIVERY_UNCERTAIN:
        return true;
    case FAILURE_FACTS__CAUSE__COMMAND_NOT_FOUND:
        return cause->site == SITE_GIT;
    default:
        return false;
    }
}

static void blame_named(Failure *failure, Failure__ResourceKind kind, const char *name)
{
    failure->resource = name;
    failure->resource_kind = *name ? kind : FAILURE__RESOURCE_KIND__NO_RESOURCE_KIND;
}

static void blame_resource(arena_t *arena, Failure *failure, const failure_cause_t *cause,
                           const names_t *names, const failure_context_t *context)
{
    if (launcher_at_fault(cause) && !text_empty(context->launcher_id)) {
        failure->resource = safe_name(arena, context->launcher_name);
        failure->resource_kind = FAILURE__RESOURCE_KIND__LAUNCHER;
        failure->launcher_id = arena_text(arena, context->launcher_id);
    } else if (cause->category != FAILURE__CATEGORY__GENERIC_LAUNCH_FAILURE) {
        blame_named(failure, FAILURE__RESOURCE_KIND__REPOSITORY, names->repository);
    } else if (cause->cause == FAILURE_FACTS__CAUSE__PROFILE_NOT_FOUND) {
        blame_named(failure, FAILURE__RESOURCE_KIND__AGENT_PROFILE, names->ref);
    } else if (!cause->shared) {
        blame_named(failure, FAILURE__RESOURCE_KIND__AGENT_PROFILE, names->agent);
    }
}

Failure *failure_describe(arena_t *arena, const FailureFacts *facts,
                          const failure_context_t *context)
{
    const failure_cause_t *cause = failure_cause_find(facts->cause, facts->stage);
    const names_t names = {
        .repository = safe_name(arena, context->repository_name),
        .agent = safe_name(arena, context->profile_name),
        .ref = safe_name(arena, facts->ref),
    };
    Failure *failure = PROTO_NEW(arena, failure);
    failure->category = cause->category;
    failure->cause = text_or(
        proto_enum_name(arena, &failure_facts__cause__descriptor, (int)facts->cause), "unknown");
    failure->message = word_message(arena, cause->message, &names);
    failure->hint = choose_hint(arena, cause, facts->known_agent);
    failure->details = word_details(arena, facts);
    blame_resource(arena, failure, cause, &names, context);
    if (id_valid(text_or(facts->task_repository_id, ""))) {
        failure->task_repository_id = arena_text(arena, facts->task_repository_id);
    }
    if (failure_cause_shared(cause) || text_empty(context->session_id)) {
        failure->scope = FAILURE__SCOPE__TASK;
    } else {
        failure->scope = FAILURE__SCOPE__SESSION;
        failure->session_id = arena_text(arena, context->session_id);
    }
    offer_actions(arena, failure, context);
    return failure;
}
