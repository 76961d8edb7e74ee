#include "services/cli/reference/candidates.h"

#include "common/api/operations.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/client/instance.h"
#include "services/cli/command/request.h"
#include "services/cli/manage/objects.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NEWEST_TASKS = 100,
    PATIENCE_S = 2
};

/* An object is named by its flag, or by the `id` of a command in its group. */
static const struct {
    const char *flag;
    const char *group;
    const char *operation;
} NAMED_OBJECTS[] = {
    {"--agent", "agent ", "list_agent_profiles"},
    {"--workflow", "workflow ", "list_workflows"},
    {"--workspace", "workspace ", "list_workspaces"},
    {"--repo", "repo ", "list_repositories"},
    {"--launcher", "launcher ", "list_launchers"},
    {NULL, "token ", "list_tokens"},
    {NULL, "webhook ", "list_webhooks"},
};

void candidates_offer(candidates_t *candidates, const char *text, const char *description)
{
    if (!text_empty(text) && !text_has_control(text) && text_starts_with(text, candidates->typed)) {
        printf("%s%s\t%s\n", candidates->lead, text,
               text_printable(candidates->arena, text_or(description, ""), false));
        candidates->count++;
    }
}

static void offer_tasks(candidates_t *candidates, const invocation_t *invocation)
{
    ListTasksRequest *request = PROTO_NEW(invocation->arena, list_tasks_request);
    request->workspace_id = invocation->workspace;
    request->brief = true;
    request->limit = NEWEST_TASKS;
    TaskList *list = NULL;
    if (client_call(invocation->client, invocation->arena, "list_tasks", request, &list)) {
        return;
    }
    for (size_t i = 0; i < list->n_tasks; i++) {
        candidates_offer(candidates, task_short_id(list->tasks[i]->id), list->tasks[i]->title);
    }
}

static void offer_steps(candidates_t *candidates, invocation_t *invocation)
{
    const WorkflowList *list = objects_list(invocation, "list_workflows", invocation->workspace);
    for (size_t i = 0; list && i < list->n_workflows; i++) {
        const Workflow *workflow = list->workflows[i];
        for (size_t j = 0; j < workflow->n_steps; j++) {
            candidates_offer(candidates, workflow->steps[j]->name, workflow->name);
        }
    }
}

/* A list's items are its first field. */
static void offer_names(candidates_t *candidates, invocation_t *invocation, const char *operation)
{
    const void *list = objects_list(invocation, operation, invocation->workspace);
    const ProtobufCFieldDescriptor *items = operation_named(operation)->result->fields;
    for (size_t i = 0; list && i < *proto_field_count(list, items); i++) {
        const void *item = (*(void ***)proto_field(list, items))[i];
        candidates_offer(candidates, proto_text(item, "name"), NULL);
    }
}

/* The list operation of the objects that the parameter names, or NULL. */
static const char *listing_for(const command_t *command, const parameter_t *parameter)
{
    if (text_equal(parameter->field, "workflow_id")) {
        return "list_workflows";
    }
    bool names_own =
        text_equal(parameter->field, "id") &&
        (text_equal(parameter->name, "NAME") || text_equal(parameter->name, "LAUNCHER"));
    for (size_t i = 0; i < COUNT_OF(NAMED_OBJECTS); i++) {
        if (names_own ? text_starts_with(command->name, NAMED_OBJECTS[i].group)
                      : text_equal(parameter->name, NAMED_OBJECTS[i].flag)) {
            return NAMED_OBJECTS[i].operation;
        }
    }
    return NULL;
}

static void give_up(UNUSED int signal_number)
{
    _exit(EXIT_SUCCESS);
}

static void offer_objects(candidates_t *candidates, const command_t *command,
                          const parameter_t *parameter)
{
    bool is_task = text_equal(parameter->field, "task_id");
    bool is_step =
        text_ends_with(parameter->field, "step_id") || text_equal(parameter->name, "STEP");
    const char *listing = listing_for(command, parameter);
    instance_t instance = {0};
    if (!(is_task || is_step || listing) ||
        instance_find(candidates->arena, candidates->data_dir, &instance)) {
        return;
    }
    /* The shell takes no keys meanwhile, and the client would outwait an outage. */
    signal(SIGALRM, give_up);
    alarm(PATIENCE_S);
    invocation_t invocation = {.arena = candidates->arena,
                               .workspace = text_or(candidates->workspace, ""),
                               .client = client_new(instance.url, instance.token)};
    if (is_task) {
        offer_tasks(candidates, &invocation);
    } else if (is_step) {
        offer_steps(candidates, &invocation);
    } else {
        offer_names(candidates, &invocation, listing);
    }
    client_destroy(&invocation.client);
    alarm(0);
}

bool candidates_offer_values(candidates_t *candidates, const command_t *command,
                             const parameter_t *parameter)
{
    static const char *const PATHS[] = {"FILE",  "FOLDER",     "PATH",   "URL_OR_PATH",
                                        "TRACE", "REPOSITORY", "COMMAND"};
    const char *value_name = text_or(parameter->value, parameter->name);
    if (strchr(value_name, '|')) {
        char *choices = arena_text(candidates->arena, value_name);
        while (choices) {
            candidates_offer(candidates, strsep(&choices, "|"), NULL);
        }
    }
    offer_objects(candidates, command, parameter);
    return text_in_list(value_name, PATHS, COUNT_OF(PATHS));
}
