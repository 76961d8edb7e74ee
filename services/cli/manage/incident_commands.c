#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/incidents.pb-c.h"
#include "services/cli/command/request.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/incident_retries.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_ID_LENGTH = 4,
    SHOWN_TASKS = 10
};

/* clang-format off */
#define INCIDENT_PARAMETER {.name = "INCIDENT", .field = "id", .help = "An incident's id, or the end of it"}
#define RETRY_PARAMETER {.name = "RETRY", .field = "id", .help = "A retry's id"}
/* clang-format on */

static const char *resource_of(arena_t *arena, const Incident *incident)
{
    static const char *const KINDS[] = {
        [FAILURE__RESOURCE_KIND__REPOSITORY] = "repo ",
        [FAILURE__RESOURCE_KIND__AGENT_PROFILE] = "agent ",
        [FAILURE__RESOURCE_KIND__LAUNCHER] = "launcher ",
    };
    const char *kind =
        (size_t)incident->resource_kind < COUNT_OF(KINDS) ? KINDS[incident->resource_kind] : "";
    return arena_printf(arena, "%s%s", text_or(kind, ""), incident->resource);
}

static const char *count_of(arena_t *arena, const Incident *incident)
{
    if (incident->recovering_count == 0) {
        return arena_printf(arena, "%" PRId64, incident->active_count);
    }
    return arena_printf(arena, "%" PRId64 " (%" PRId64 " recovering)", incident->active_count,
                        incident->recovering_count);
}

static void print_incidents(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const IncidentList *list = result;
    int64_t now_us = clock_now_us();
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "FAILURES", "CAUSE", "RESOURCE", "WORKSPACE", "FIRST", "LAST");
    for (size_t i = 0; i < list->n_incidents; i++) {
        const Incident *incident = list->incidents[i];
        GRID_ROW(&grid, task_short_id(incident->id), count_of(arena, incident), incident->cause,
                 text_or(resource_of(arena, incident), "-"),
                 text_or(incident->workspace_name, "any"),
                 wording_age(arena, incident->first_occurred_at, now_us),
                 wording_age(arena, incident->last_occurred_at, now_us));
    }
    print_list(&grid, "No incidents: no task on a board has an active failure.");
}

/* Replaces the end of an incident's id, in the request's `id`, with the whole id. */
static Problem *resolve_incident(invocation_t *invocation, call_t *call)
{
    arena_t *arena = invocation->arena;
    const char **id = proto_field_named(call->request, "id");
    if (id_valid(*id) || strlen(*id) < LEAST_ID_LENGTH) {
        return NULL;
    }
    ListIncidentsRequest *request = PROTO_NEW(arena, list_incidents_request);
    request->workspace_id = invocation->workspace;
    call_t listing = {.operation = "list_incidents", .request = request};
    Problem *problem = client_list(invocation->client, arena, &listing);
    const IncidentList *list = listing.result;
    const char *whole = NULL;
    for (size_t i = 0; !problem && i < list->n_incidents; i++) {
        const char *candidate = list->incidents[i]->id;
        if (text_ends_with(candidate, *id) && whole) {
            problem = problem_new(arena, 400, "ambiguous_id", "\"%s\" is the end of both %s and %s",
                                  *id, whole, candidate);
        } else if (text_ends_with(candidate, *id)) {
            whole = candidate;
        }
    }
    *id = text_or(whole, *id);
    return problem;
}

static void print_tasks(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const IncidentTaskList *list = result;
    int64_t now_us = clock_now_us();
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "TASK", "STATE", "FAILED", "TITLE");
    for (size_t i = 0; i < list->n_tasks; i++) {
        const IncidentTask *task = list->tasks[i];
        GRID_ROW(&grid, task_short_id(task->task_id),
                 task->failure->recovering ? "recovering" : "failed",
                 wording_age(arena, task->failure->occurred_at, now_us), task->title);
    }
    print_list(&grid, "It has no tasks.");
}

static void print_incident(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Incident *incident = result;
    output_styled_line(arena, stdout, STYLE_BOLD, incident->message);
    grid_t grid = {.arena = arena, .indent = 2};
    grid_add_field(&grid, "incident", incident->id);
    grid_add_field(&grid, "cause", incident->cause);
    grid_add_field(&grid, "resource", resource_of(arena, incident));
    grid_add_field(&grid, "workspace", incident->workspace_name);
    grid_add_field(&grid, "failures", count_of(arena, incident));
    grid_add_field(&grid, "first", wording_time(arena, incident->first_occurred_at));
    grid_add_field(&grid, "last", wording_time(arena, incident->last_occurred_at));
    grid_add_field(&grid, "last stamp", incident->stamp);
    grid_add_field(&grid, "last retry", incident->retry_id);
    grid_add_field(&grid, "hint", incident->hint);
    grid_print(&grid);

    ListIncidentTasksRequest *request = PROTO_NEW(arena, list_incident_tasks_request);
    request->id = incident->id;
    request->limit = SHOWN_TASKS;
    IncidentTaskList *tasks = NULL;
    if (client_call(invocation->client, arena, "list_incident_tasks", request, &tasks)) {
        return; /* it has just ended */
    }
    output_line(arena, "%s", "");
    print_tasks(invocation, tasks);
    const char *id = task_short_id(incident->id);
    if (!text_empty(tasks->next_cursor)) {
        output_note(arena, STYLE_DIM, "`slipway incident tasks %s` lists the rest.", id);
    }
    output_note(arena, STYLE_DIM, "Once the cause is repaired: slipway incident retry %s", id);
}

static Problem *run_retry(invocation_t *invocation)
{
    call_t call = {0};
    Problem *problem = request_build(invocation, &call);
    if (problem) {
        return problem;
    }
    /* With a key, the client may repeat the request if the gateway goes away. */
    ((RetryIncidentRequest *)call.request)->external_id = id_new(invocation->arena);
    problem = client_send(invocation->client, invocation->arena, &call);
    return problem ? problem : retry_follow(invocation, call.result);
}

static Problem *run_report(invocation_t *invocation)
{
    call_t call = {0};
    Problem *problem = request_build(invocation, &call);
    problem = problem ? problem : client_send(invocation->client, invocation->arena, &call);
    return problem ? problem : retry_report(invocation, call.result);
}

const command_t INCIDENT_COMMANDS[] = {
    {
        "incident list",
        "List the active failures, grouped by cause and resource",
        .details = "It covers every workspace but a storm's, unless --workspace names one.",
        .operation = "list_incidents",
        .print = print_incidents,
    },
    {
        "incident show",
        "Show an incident, what to do about it, and its first tasks",
        .parameters = PARAMETERS(INCIDENT_PARAMETER),
        .operation = "get_incident",
        .prepare = resolve_incident,
        .print = print_incident,
    },
    {
        "incident tasks",
        "List an incident's tasks",
        .parameters = PARAMETERS(INCIDENT_PARAMETER,
                                 {"--limit", "N", .field = "limit", .help = "At most this many"}),
        .operation = "list_incident_tasks",
        .prepare = resolve_incident,
        .print = print_tasks,
    },
    {
        "incident retry",
        "Retry each launch of an incident once, and report how it went",
        .details =
            "The retry goes on if this command is interrupted. Failures that need a branch or "
            "another choice are skipped. It exits with 1 if a launch failed again, or none "
            "could be retried.",
        .parameters = PARAMETERS(
            INCIDENT_PARAMETER,
            {"--rate", "N", .field = "rate_per_s", .help = "Recoveries a second; 10 by default"},
            {"--resend-uncertain", .field = "resend_uncertain",
             .help = "Also resend prompts that an agent may have received already"},
            {"--no-wait", .help = "Print the retry's id at once"}),
        .operation = "retry_incident",
        .prepare = resolve_incident,
        .run = run_retry,
    },
    {
        "incident report",
        "Show what a retry has done so far",
        .parameters =
            PARAMETERS(RETRY_PARAMETER, {"--all", .help = "List the recovered tasks too"}),
        .operation = "get_incident_retry",
        .run = run_report,
    },
    {
        "incident cancel",
        "Send no more of a retry's recoveries",
        .parameters = PARAMETERS(RETRY_PARAMETER),
        .operation = "cancel_incident_retry",
        .run = run_report,
    },
    {0},
};
