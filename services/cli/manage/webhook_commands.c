#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/incidents.pb-c.h"
#include "proto/webhooks.pb-c.h"
#include "services/cli/command/request.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

enum {
    POLL_MS = 100,
    TEST_PATIENCE_MS = 60000,
    DEFAULT_LISTED_DELIVERIES = 50
};

/* clang-format off */
#define EVENT_PARAMETER {"--event", "EVENT", .field = "events", .repeats = true, .help = "Only task.failed, task.recovered, permission.requested, turn.ended or task.completed"}
#define FROM_PARAMETER {"--from", "WORKSPACE", .field = "workspace_ids", .repeats = true, .help = "Only this workspace's events"}
/* clang-format on */

/* `names` is a list of objects for objects_name, or NULL. */
static const char *filter_words(arena_t *arena, const char *const *values, size_t count,
                                const void *names)
{
    const char *words = count ? "" : "all";
    for (size_t i = 0; i < count; i++) {
        words = arena_printf(arena, "%s%s%s", words, i ? ", " : "", objects_name(names, values[i]));
    }
    return words;
}

static void print_webhook(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Webhook *webhook = result;
    const void *workspaces = objects_list(invocation, "list_workspaces", "");
    grid_t grid = {.arena = arena};
    grid_add_field(&grid, "name", webhook->name);
    grid_add_field(&grid, "id", webhook->id);
    grid_add_field(&grid, "url", webhook->url);
    grid_add_field(&grid, "state", webhook->disabled ? "disabled" : "enabled");
    grid_add_field(&grid, "events", filter_words(arena, webhook->events, webhook->n_events, NULL));
    grid_add_field(
        &grid, "workspaces",
        filter_words(arena, webhook->workspace_ids, webhook->n_workspace_ids, workspaces));
    if (webhook->previous_secret_expires_at > clock_now_us()) {
        grid_add_field(&grid, "old secret until",
                       wording_time(arena, webhook->previous_secret_expires_at));
    }
    grid_print(&grid);
}

static void print_webhooks(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const WebhookList *list = result;
    const void *workspaces = objects_list(invocation, "list_workspaces", "");
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "NAME", "STATE", "EVENTS", "WORKSPACES", "URL");
    for (size_t i = 0; i < list->n_webhooks; i++) {
        const Webhook *webhook = list->webhooks[i];
        GRID_ROW(&grid, webhook->name, webhook->disabled ? "disabled" : "enabled",
                 filter_words(arena, webhook->events, webhook->n_events, NULL),
                 filter_words(arena, webhook->workspace_ids, webhook->n_workspace_ids, workspaces),
                 webhook->url);
    }
    print_list(&grid, "No webhooks. Add one with `slipway webhook add NAME URL`.");
}

/* The secret stands alone on standard output, for $(slipway webhook add NAME URL). */
static void print_secret(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Webhook *webhook = result;
    output_note(arena, STYLE_PLAIN,
                "Webhook \"%s\" signs with this secret, which is shown only now.", webhook->name);
    if (webhook->previous_secret_expires_at) {
        output_note(arena, STYLE_PLAIN, "The old one also signs until %s.",
                    wording_time(arena, webhook->previous_secret_expires_at));
    }
    output_line(arena, "%s", webhook->secret);
}

/* --workspace says where a command works, and could be mistaken for the filter. */
static Problem *refuse_workspace(invocation_t *invocation, UNUSED call_t *call)
{
    return invocation_value(invocation, "--workspace")
               ? usage_problem(invocation->arena,
                               "a webhook is in no workspace; filter with --from")
               : NULL;
}

static Problem *prepare_update(invocation_t *invocation, call_t *call)
{
    if (invocation_value(invocation, "--enable") && invocation_value(invocation, "--disable")) {
        return usage_problem(invocation->arena, "give --enable or --disable, not both");
    }
    if (invocation_value(invocation, "--enable")) {
        ARENA_PUSH(invocation->arena, call->given, call->given_count, "disabled");
    }
    Problem *problem = refuse_workspace(invocation, call);
    return problem ? problem : require_change(invocation, call);
}

static Problem *limit_deliveries(UNUSED invocation_t *invocation, call_t *call)
{
    ListWebhookDeliveriesRequest *request = call->request;
    if (!text_in_list("limit", call->given, call->given_count)) {
        request->limit = DEFAULT_LISTED_DELIVERIES;
    }
    return NULL;
}

static void print_deliveries(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const WebhookDeliveryList *list = result;
    int64_t now_us = clock_now_us();
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "EVENT", "TASK", "CREATED", "STATUS", "ATTEMPTS", "LAST ERROR");
    for (size_t i = 0; i < list->n_deliveries; i++) {
        const WebhookDelivery *delivery = list->deliveries[i];
        GRID_ROW(
            &grid, delivery->id, delivery->event,
            text_or(delivery->data ? task_short_id(delivery->data->task_id) : "", "-"),
            wording_age(arena, delivery->created_at, now_us),
            proto_enum_name(arena, &webhook_delivery__status__descriptor, (int)delivery->status),
            arena_printf(arena, "%d", delivery->attempts), delivery->last_error);
    }
    print_list(&grid, "No deliveries.");
}

static void print_resent(invocation_t *invocation, const void *result)
{
    int64_t count = ((const WebhookResent *)result)->resent_count;
    output_line(invocation->arena, "Queued %" PRId64 " %s again.", count,
                count == 1 ? "delivery" : "deliveries");
}

static Problem *run_test(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    IdRequest *request = PROTO_NEW(arena, id_request);
    request->id = invocation_value(invocation, "NAME");
    WebhookDelivery *delivery = NULL;
    Problem *problem = client_call(invocation->client, arena, "test_webhook", request, &delivery);
    int64_t deadline_ms = clock_monotonic_ms() + TEST_PATIENCE_MS;
    while (!problem && delivery->status == WEBHOOK_DELIVERY__STATUS__PENDING &&
           clock_monotonic_ms() < deadline_ms) {
        poll(NULL, 0, POLL_MS);
        request->id = delivery->id;
        problem =
            client_call(invocation->client, arena, "get_webhook_delivery", request, &delivery);
    }
    if (problem) {
        return problem;
    }
    bool delivered = delivery->status == WEBHOOK_DELIVERY__STATUS__DELIVERED;
    invocation->exit_status = delivered ? EXIT_SUCCESS : EXIT_FAILURE;
    if (invocation->json) {
        output_message_json(delivery);
    } else if (delivered) {
        output_line(arena, "Delivered %s.", delivery->id);
    } else {
        output_note(arena, STYLE_ERROR, "Could not deliver %s: %s.", delivery->id,
                    text_or(delivery->last_error, "no error projector has finished sending it"));
    }
    return NULL;
}

const command_t WEBHOOK_COMMANDS[] = {
    {
        "webhook add",
        "Add a webhook, and print its secret",
        .parameters =
            PARAMETERS({"NAME", .field = "name", .help = "What to call it"},
                       {"URL", .field = "url", .from_stdin = true, .help = "Where to post events"},
                       EVENT_PARAMETER, FROM_PARAMETER),
        .operation = "create_webhook",
        .prepare = refuse_workspace,
        .print = print_secret,
    },
    {
        "webhook list",
        "List the webhooks",
        .operation = "list_webhooks",
        .print = print_webhooks,
    },
    {
        "webhook show",
        "Show a webhook",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_webhook",
        .print = print_webhook,
    },
    {
        "webhook update",
        "Change a webhook",
        .details = "--event and --from replace their filters, and an empty value clears one.",
        .parameters = PARAMETERS(
            OBJECT_PARAMETER, {"--name", "NAME", .field = "name", .help = "A new name"},
            {"--url", "URL", .field = "url", .from_stdin = true, .help = "Where to post events"},
            EVENT_PARAMETER, FROM_PARAMETER,
            {"--disable", .field = "disabled", .help = "Send nothing, and queue nothing new"},
            {"--enable", .help = "Send again"}),
        .operation = "update_webhook",
        .prepare = prepare_update,
        .print = print_webhook,
    },
    {
        "webhook remove",
        "Remove a webhook and its deliveries",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_webhook",
        .print = print_removed,
    },
    {
        "webhook rotate",
        "Give a webhook a new secret, and print it",
        .parameters = PARAMETERS(OBJECT_PARAMETER,
                                 {"--overlap-s", "SECONDS", .field = "overlap_s",
                                  .help = "How long the old secret also signs; a day by default"}),
        .operation = "rotate_webhook_secret",
        .print = print_secret,
    },
    {
        "webhook test",
        "Send a test event once, and say how it went",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .run = run_test,
    },
    {
        "webhook deliveries",
        "List a webhook's deliveries, newest first",
        .parameters = PARAMETERS(
            OBJECT_PARAMETER,
            {"--status", "STATUS", .field = "status", .help = "pending, delivered or abandoned"},
            {"--limit", "N", .field = "limit", .help = "At most this many; 50 by default"}),
        .operation = "list_webhook_deliveries",
        .prepare = limit_deliveries,
        .print = print_deliveries,
    },
    {
        "webhook resend",
        "Send one delivery again, or all that have failed",
        .parameters = PARAMETERS(OBJECT_PARAMETER, {"DELIVERY", .field = "delivery_id",
                                                    .optional = true, .help = "A delivery's id"}),
        .operation = "resend_webhook",
        .print = print_resent,
    },
    {0},
};
