#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/stage.h"
#include "services/cli/terminal/progress.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>

enum {
    TASKS_IN_ROUND = 128,
    PATIENCE_MS = 60000,
    RETRY_MS = 50,
    TRIAL_TIMEOUT_S = 5
};

typedef struct {
    const stage_t *stage;
    client_t *client;
    arena_t *arena; /* of the current round */
    struct event_base *loop;
    traffic_t *traffic;
    int64_t began_ms;
    int64_t progress_ms;
    int64_t deleted_tasks;
    size_t unanswered;
    int64_t pause_ms;
    Problem *problem; /* the round's latest */
} removal_t;

static bool is_gone(const Problem *problem)
{
    return !problem || problem->status == 404;
}

static bool is_patient(const removal_t *removal)
{
    return clock_monotonic_ms() - removal->progress_ms < PATIENCE_MS;
}

static void wait_for_answers(const removal_t *removal)
{
    while (removal->unanswered > 0) {
        event_base_loop(removal->loop, EVLOOP_ONCE);
    }
}

static void on_deleted(void *context, const reply_t *reply)
{
    removal_t *removal = context;
    removal->unanswered--;
    if (is_gone(reply->problem)) {
        removal->deleted_tasks++;
        removal->progress_ms = clock_monotonic_ms();
    } else {
        removal->problem = proto_copy(removal->arena, reply->problem);
        removal->pause_ms = MAX(removal->pause_ms, MAX(reply->retry_after_ms, RETRY_MS));
    }
}

static void delete_page(removal_t *removal, const TaskList *page)
{
    removal->problem = NULL;
    removal->pause_ms = 0;
    removal->unanswered = page->n_tasks;
    for (size_t i = 0; i < page->n_tasks; i++) {
        TaskRequest request = TASK_REQUEST__INIT;
        request.task_id = page->tasks[i]->id;
        traffic_send(removal->traffic, &(traffic_call_t){"delete_task", &request,
                                                         .done = on_deleted, .context = removal});
    }
    wait_for_answers(removal);
    poll(NULL, 0, (int)removal->pause_ms);
    const char *text =
        arena_printf(removal->arena, "Cleaning up: %" PRId64 " tasks", removal->deleted_tasks);
    progress_show(removal->arena, text, clock_monotonic_ms() - removal->began_ms);
}

/* Newest first, so that a slot which a deletion frees has no task left to start. */
static Problem *delete_tasks(removal_t *removal, bool archived)
{
    ListTasksRequest request = LIST_TASKS_REQUEST__INIT;
    request.workspace_id = removal->stage->workspace->id;
    request.archived = archived;
    request.brief = true;
    request.limit = TASKS_IN_ROUND;
    const char *cursor = "";
    do {
        request.cursor = cursor;
        arena_reset(removal->arena);
        TaskList *page = NULL;
        Problem *problem =
            client_call(removal->client, removal->arena, "list_tasks", &request, (void *)&page);
        if (problem) {
            return problem;
        }
        delete_page(removal, page);
        if (removal->problem && !is_patient(removal)) {
            return removal->problem;
        }
        cursor = removal->problem ? cursor : arena_text(removal->stage->arena, page->next_cursor);
    } while (removal->problem || !text_empty(cursor));
    return NULL;
}

/* A deleted task uses its workflow until its agent has ended and its folder is gone. */
static Problem *delete_when_unused(removal_t *removal, const char *operation, const char *id)
{
    ObjectRequest request = OBJECT_REQUEST__INIT;
    request.id = id;
    for (int64_t pause_ms = RETRY_MS;; pause_ms = MIN(2 * pause_ms, 1000)) {
        Problem *problem = client_call(removal->client, removal->arena, operation, &request, NULL);
        if (is_gone(problem)) {
            removal->progress_ms = clock_monotonic_ms();
            return NULL;
        }
        bool in_use = text_equal(problem->code, "in_use");
        if (!is_patient(removal) ||
            !(in_use || problem->status == 429 || client_problem_is_passing(problem))) {
            return in_use ? problem_new(removal->arena, 409, "in_use",
                                        "a launcher has yet to remove its tasks' folders")
                          : problem;
        }
        poll(NULL, 0, (int)pause_ms);
        /* A creation that was under way when the replay stopped may have landed since. */
        ListTasksRequest list = LIST_TASKS_REQUEST__INIT;
        list.workspace_id = removal->stage->workspace->id;
        list.limit = TASKS_IN_ROUND;
        TaskList *page = NULL;
        if (!client_call(removal->client, removal->arena, "list_tasks", &list, (void *)&page)) {
            delete_page(removal, page);
        }
    }
}

static Problem *delete_workflows(removal_t *removal)
{
    ListRequest request = LIST_REQUEST__INIT;
    request.workspace_id = removal->stage->workspace->id;
    call_t call = {.operation = "list_workflows", .request = &request};
    Problem *problem = client_list(removal->client, removal->arena, &call);
    const WorkflowList *list = call.result;
    for (size_t i = 0; !problem && i < list->n_workflows; i++) {
        if (!text_equal(list->workflows[i]->id, removal->stage->workspace->default_workflow_id)) {
            problem = delete_when_unused(removal, "delete_workflow", list->workflows[i]->id);
        }
    }
    return problem;
}

static Problem *remove_folders(const removal_t *removal)
{
    client_t *client = removal->client;
    StormLauncherList *list = NULL;
    Problem *problem = stage_list_launchers(client, removal->arena, &list);
    for (size_t i = 0; !problem && i < list->n_launchers; i++) {
        StormFolderRequest request = STORM_FOLDER_REQUEST__INIT;
        request.id = removal->stage->workspace->id;
        request.launcher_id = list->launchers[i]->id;
        problem = client_call(client, removal->arena, "remove_storm_folder", &request, NULL);
    }
    return problem;
}

static void on_tried(void *context, const reply_t *reply)
{
    removal_t *removal = context;
    removal->unanswered--;
    removal->problem = reply->problem ? proto_copy(removal->arena, reply->problem) : NULL;
}

/* It asks once, where a client would wait for the gateway to come back. */
static bool gateway_answers(removal_t *removal)
{
    removal->unanswered = 1;
    traffic_send(removal->traffic, &(traffic_call_t){"list_storm_launchers", &(Empty)EMPTY__INIT,
                                                     .timeout_s = TRIAL_TIMEOUT_S, .done = on_tried,
                                                     .context = removal});
    wait_for_answers(removal);
    return !removal->problem;
}

/* A test may have ended some. If none answers, the last one shows why. */
static void choose_gateway(removal_t *removal)
{
    const instance_t *gateway = removal->stage->gateways;
    const instance_t *last = gateway + removal->stage->gateway_count - 1;
    removal->traffic = traffic_new(removal->loop, gateway, 1);
    while (gateway < last && !gateway_answers(removal)) {
        traffic_destroy(&removal->traffic);
        removal->traffic = traffic_new(removal->loop, ++gateway, 1);
    }
    removal->client = client_new(gateway->url, gateway->token);
}

Problem *stage_remove(const stage_t *stage)
{
    removal_t removal = {.stage = stage, .arena = arena_new(), .loop = event_base_new()};
    choose_gateway(&removal);
    removal.began_ms = removal.progress_ms = clock_monotonic_ms();
    Problem *problem = delete_tasks(&removal, false);
    problem = problem ? problem : delete_tasks(&removal, true);
    problem = problem ? problem : delete_workflows(&removal);
    /* The workspace goes last, since it is how `storm clean` finds the rest. */
    problem = problem ? problem : remove_folders(&removal);
    problem =
        problem ? problem : delete_when_unused(&removal, "delete_workspace", stage->workspace->id);
    problem = is_gone(problem) ? NULL
                               : problem_new(stage->arena, problem->status, "storm_not_removed",
                                             "could not remove workspace \"%s\": %s",
                                             stage->workspace->name, problem->detail);
    progress_clear();
    traffic_destroy(&removal.traffic);
    client_destroy(&removal.client);
    event_base_free(removal.loop);
    arena_destroy(&removal.arena);
    return problem ? problem_with_hint(problem, "`slipway storm clean` tries again.") : NULL;
}
