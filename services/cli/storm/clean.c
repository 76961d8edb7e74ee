/* A replay is dead if its pulse stands still while it is watched, so no two clocks need agree. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/commands.h"
#include "services/cli/storm/flags.h"
#include "services/cli/storm/stage.h"
#include "services/cli/terminal/output.h"
#include "services/cli/terminal/progress.h"

#include <poll.h>

enum {
    LOOK_EVERY_MS = 500
};

typedef struct {
    const Workspace *workspace;
    int64_t first_pulse;
    bool live;
} suspect_t;

typedef struct {
    suspect_t *items;
    size_t count;
} suspects_t;

/* 0 if there is none: the replay has only just begun, or has got that far in cleaning up. */
static Problem *read_pulse(invocation_t *invocation, const Workspace *workspace, int64_t *pulse)
{
    ListTasksRequest request = LIST_TASKS_REQUEST__INIT;
    request.workspace_id = workspace->id;
    request.workflow_id = workspace->default_workflow_id;
    request.limit = 1;
    TaskList *list = NULL;
    Problem *problem =
        client_call(invocation->client, invocation->arena, "list_tasks", &request, (void *)&list);
    *pulse = !problem && list->n_tasks ? list->tasks[0]->revision : 0;
    return problem && problem->status == 404 ? NULL : problem;
}

static Problem *find_suspects(invocation_t *invocation, suspects_t *suspects)
{
    call_t call = {.operation = "list_workspaces",
                   .request = PROTO_NEW(invocation->arena, list_request)};
    /* Another token would see no storm, and so be told that nothing is left. */
    StormLauncherList *launchers = NULL;
    Problem *problem = stage_list_launchers(invocation->client, invocation->arena, &launchers);
    problem = problem ? problem : client_list(invocation->client, invocation->arena, &call);
    const WorkspaceList *list = call.result;
    for (size_t i = 0; !problem && i < list->n_workspaces; i++) {
        suspect_t suspect = {.workspace = list->workspaces[i]};
        const char *name = suspect.workspace->name;
        bool wanted = text_empty(invocation->workspace) ||
                      text_equal(invocation->workspace, name) ||
                      text_equal(invocation->workspace, suspect.workspace->id);
        if (wanted && suspect.workspace->storm && text_starts_with(name, STAGE_NAME_PREFIX)) {
            problem = read_pulse(invocation, suspect.workspace, &suspect.first_pulse);
            ARENA_PUSH(invocation->arena, suspects->items, suspects->count, suspect);
        }
    }
    if (!problem && suspects->count == 0 && !text_empty(invocation->workspace)) {
        return problem_new(invocation->arena, 404, "not_found", "no replay has a workspace \"%s\"",
                           invocation->workspace);
    }
    return problem;
}

static Problem *watch(invocation_t *invocation, const suspects_t *suspects, int64_t watch_ms)
{
    int64_t began_ms = clock_monotonic_ms();
    Problem *problem = NULL;
    size_t silent = suspects->count;
    while (!problem && silent > 0 && clock_monotonic_ms() - began_ms < watch_ms) {
        progress_show(invocation->arena, "Watching for signs of life",
                      clock_monotonic_ms() - began_ms);
        poll(NULL, 0, LOOK_EVERY_MS);
        silent = 0;
        for (size_t i = 0; !problem && i < suspects->count; i++) {
            suspect_t *suspect = &suspects->items[i];
            int64_t pulse = 0;
            problem = read_pulse(invocation, suspect->workspace, &pulse);
            suspect->live = suspect->live || pulse != suspect->first_pulse;
            silent += !suspect->live;
        }
    }
    progress_clear();
    return problem;
}

/* While nothing can be written, a live replay is as silent as a dead one. */
static Problem *check_pulse_could_beat(invocation_t *invocation, const suspects_t *suspects)
{
    for (size_t i = 0; i < suspects->count; i++) {
        if (!suspects->items[i].live) {
            WorkspaceRequest request = WORKSPACE_REQUEST__INIT;
            request.id = suspects->items[i].workspace->id;
            request.name = suspects->items[i].workspace->name;
            Problem *problem = client_call(invocation->client, invocation->arena,
                                           "update_workspace", &request, NULL);
            return problem && problem->status == 404 ? NULL : problem;
        }
    }
    return NULL;
}

static void print(invocation_t *invocation, const StormCleaning *cleaning)
{
    arena_t *arena = invocation->arena;
    if (invocation->json) {
        output_message_json(cleaning);
        return;
    }
    for (size_t i = 0; i < cleaning->n_removed; i++) {
        output_line(arena, "Removed %s.", cleaning->removed[i]);
    }
    for (size_t i = 0; i < cleaning->n_live; i++) {
        output_line(arena, "Left %s alone, because its replay is running.", cleaning->live[i]);
    }
    if (cleaning->n_removed + cleaning->n_live == 0) {
        output_line(arena, "No replay has left anything.");
    }
}

Problem *storm_clean(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    flags_t flags = {.invocation = invocation};
    int64_t watch_ms = 1000 * (int64_t)flag_integer(&flags, "--watch-s", 10, 2, 3600);
    instance_t instance = {0};
    suspects_t suspects = {0};
    Problem *problem = flags.problem;
    problem = problem ? problem
                      : instance_find(arena, invocation_value(invocation, "--data-dir"), &instance);
    problem = problem ? problem : find_suspects(invocation, &suspects);
    problem = problem ? problem : check_pulse_could_beat(invocation, &suspects);
    problem = problem ? problem : watch(invocation, &suspects, watch_ms);
    problem = problem ? problem : check_pulse_could_beat(invocation, &suspects);
    if (problem) {
        return problem;
    }
    StormCleaning *cleaning = PROTO_NEW(arena, storm_cleaning);
    for (size_t i = 0; i < suspects.count; i++) {
        const Workspace *workspace = suspects.items[i].workspace;
        if (suspects.items[i].live) {
            PROTO_PUSH(arena, cleaning, live, workspace->name);
            continue;
        }
        Problem *left = stage_remove(
            &(stage_t){arena, .gateways = &instance, .gateway_count = 1, .workspace = workspace});
        if (!left) {
            PROTO_PUSH(arena, cleaning, removed, workspace->name);
        }
        problem = problem ? problem : left;
    }
    if (!problem || (!invocation->json && cleaning->n_removed)) {
        print(invocation, cleaning);
    }
    return problem;
}
