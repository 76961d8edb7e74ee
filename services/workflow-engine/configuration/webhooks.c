#include "common/api/webhook_protocol.h"
#include "common/base/checks.h"
#include "common/base/clock.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/kind.h"
#include "services/workflow-engine/rules/catalog.h"

enum {
    /* Each has connections of its own in every projector. */
    MAX_WEBHOOKS = 64,
    DEFAULT_OVERLAP_S = 24 * 60 * 60,
    MAX_OVERLAP_S = 30 * DEFAULT_OVERLAP_S
};

static object_list_t list(const change_basis_t *basis)
{
    return (object_list_t){(void *const *)basis->catalog->webhooks, basis->catalog->n_webhooks};
}

static Problem *check_events(arena_t *arena, const Webhook *webhook)
{
    static const char *const EVENTS[] = {WEBHOOK_TASK_FAILED, WEBHOOK_TASK_RECOVERED,
                                         WEBHOOK_PERMISSION_REQUESTED, WEBHOOK_TURN_ENDED,
                                         WEBHOOK_TASK_COMPLETED};
    for (size_t i = 0; i < webhook->n_events; i++) {
        const char *event = webhook->events[i];
        const char *field = arena_printf(arena, "events[%zu]", i);
        if (!text_in_list(event, EVENTS, COUNT_OF(EVENTS))) {
            return problem_with_hint(
                problem_invalid(arena, field, "there is no event \"%s\"", event),
                "Use " WEBHOOK_TASK_FAILED ", " WEBHOOK_TASK_RECOVERED
                ", " WEBHOOK_PERMISSION_REQUESTED ", " WEBHOOK_TURN_ENDED
                " or " WEBHOOK_TASK_COMPLETED ".");
        }
        if (text_in_list(event, webhook->events, i)) {
            return problem_invalid(arena, field, "event \"%s\" is given twice", event);
        }
    }
    return NULL;
}

/* A deleted workspace stays in the filter, which would otherwise widen to all when it emptied. */
static Problem *resolve_workspaces(const edit_t *edit, Webhook *webhook, const Webhook *before)
{
    if (before && !command_gave(edit->command, "workspace_ids")) {
        return NULL;
    }
    const char **ids = NULL;
    size_t count = 0;
    for (size_t i = 0; i < webhook->n_workspace_ids; i++) {
        const char *reference = webhook->workspace_ids[i];
        const Workspace *workspace =
            catalog_workspace(edit->basis->catalog, edit->command->actor, reference);
        if (!workspace || text_empty(reference)) {
            return problem_not_found(edit->arena,
                                     arena_printf(edit->arena, "workspace_ids[%zu]", i),
                                     "workspace", reference);
        }
        if (!text_in_list(workspace->id, ids, count)) {
            ARENA_PUSH(edit->arena, ids, count, workspace->id);
        }
    }
    webhook->workspace_ids = ids;
    webhook->n_workspace_ids = count;
    return NULL;
}

static const char *secret_of_command(const edit_t *edit)
{
    return webhook_secret_from(edit->arena, edit->command->token_secret);
}

static Problem *require_secret(const edit_t *edit)
{
    return text_empty(edit->command->token_secret)
               ? problem_new(edit->arena, 400, "malformed_command",
                             "the command lacks the webhook's new secret")
               : NULL;
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    Webhook *webhook = object;
    if (!before && edit->basis->catalog->n_webhooks >= MAX_WEBHOOKS) {
        return problem_new(edit->arena, 409, "too_many_webhooks",
                           "cannot have more than %d webhooks", MAX_WEBHOOKS);
    }
    if (!before) {
        webhook->secret = secret_of_command(edit);
    }
    webhook->url = text_trim(edit->arena, webhook->url);
    return FIRST_PROBLEM(
        before ? NULL : require_secret(edit), check_http_url(edit->arena, "url", webhook->url),
        check_events(edit->arena, webhook), resolve_workspaces(edit, webhook, before));
}

/* Only the command that made the secret is shown it, however often it is repeated. */
static const void *view(const edit_t *edit, const void *object)
{
    Webhook *shown = proto_copy_shallow(edit->arena, object);
    shown->previous_secret = "";
    if (!text_equal(shown->secret, secret_of_command(edit))) {
        shown->secret = "";
    }
    return shown;
}

Problem *webhooks_rotate_secret(edit_t *edit, const RotateWebhookSecretRequest *request)
{
    const void *before = NULL;
    Problem *problem =
        FIRST_PROBLEM(require_secret(edit), edit_find(edit, &WEBHOOK_KIND, request, "id", &before),
                      check_range(edit->arena, "overlap_s", request->overlap_s, 0, MAX_OVERLAP_S));
    if (problem) {
        return problem;
    }
    Webhook *webhook = proto_copy_shallow(edit->arena, before);
    const char *secret = secret_of_command(edit);
    if (!text_equal(webhook->secret, secret)) {
        int64_t overlap_s =
            command_gave(edit->command, "overlap_s") ? request->overlap_s : DEFAULT_OVERLAP_S;
        webhook->previous_secret = overlap_s ? webhook->secret : "";
        webhook->previous_secret_expires_at =
            overlap_s ? edit->basis->now_us + overlap_s * MICROSECONDS_PER_SECOND : 0;
        webhook->secret = secret;
        edit_write(edit, WRITE_UPDATE, webhook);
    }
    edit->change->result = view(edit, webhook);
    return NULL;
}

const object_kind_t WEBHOOK_KIND = {
    .noun = "webhook",
    .type = &webhook__descriptor,
    .list = list,
    .complete = complete,
    .view = view,
};
