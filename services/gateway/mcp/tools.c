#include "services/gateway/mcp/tools.h"

#include "common/base/text.h"
#include "services/gateway/rest/schema.h"

enum {
    DESTRUCTIVE = 1 << 0, /* it may cut work short, or replace it */
    IDEMPOTENT = 1 << 1,
    RUNS_AGENT = 1 << 2, /* so its effects reach beyond Slipway */
};

typedef struct {
    const char *name;
    unsigned traits;
    const char *description;
} tool_t;

static const tool_t TOOLS[] = {
    {"create_task", RUNS_AGENT,
     "Create a task and, by default, start a coding agent on its prompt. Returns at once: follow "
     "it with get_task. Name repositories to give the agent checkouts. Pass an external_id to make "
     "a retry safe."},
    {"get_task", 0,
     "Get a task: its state, step, branches and sessions. If it waits, waiting_for says on what. "
     "If it failed, status_summary.active_error has the cause and the recovery actions."},
    {"list_tasks", 0,
     "List a workspace's tasks, newest first. Pass next_cursor back as cursor for the next page. "
     "Only a missing next_cursor means the end: a filtered page may be short, or empty."},
    {"get_task_conversation", 0,
     "Read a task's prompts, answers and tool calls, oldest first. Pass the last seq that you have "
     "as after to get only what is new."},
    {"get_task_history", 0, "Read what happened to a task, oldest first, with who asked for it."},
    {"message_task", RUNS_AGENT,
     "Send a message to a task's agent, starting it if need be. A busy agent gets the message "
     "after its current turn."},
    {"start_task", RUNS_AGENT, "Start the agent of a task that was created without starting one."},
    {"move_task", IDEMPOTENT | RUNS_AGENT,
     "Move a task to another step of its workflow, by the step's name or id; get_workflow lists "
     "them. The step may start an agent. If you are the task's agent, the move happens when your "
     "turn ends, in place of the workflow's own."},
    {"step_complete", IDEMPOTENT,
     "Say that the work of the current step is done, then end your turn. A step that requires this "
     "signal keeps the task until it is given. Do not call it while you wait for a person's "
     "answer. The next step's agent gets the handoff."},
    {"stop_task", DESTRUCTIVE | IDEMPOTENT,
     "Cancel a task's current turn. Its files and conversation are kept."},
    {"archive_task", DESTRUCTIVE | IDEMPOTENT,
     "Stop a task's agents and take it off the board. Its work is kept."},
    {"recover_task", RUNS_AGENT,
     "Recover a failed task. Take the failure from get_task, and pass its stamp as error_stamp "
     "with one of its recovery_actions. A stamp that is no longer current is refused."},
    {"get_task_plan", 0,
     "Read a task's plan, a Markdown document that agents and people both edit, and its revision. "
     "Fails with no_plan if none has been written."},
    {"create_task_plan", 0,
     "Write a task's first plan, in Markdown. If it has one already, use update_task_plan."},
    {"update_task_plan", DESTRUCTIVE,
     "Replace a task's whole plan. Pass the revision that you read. If someone has edited it "
     "since, this fails with stale_revision: read it again, and keep their changes."},
    {"list_workflows", 0, "List a workspace's workflows, each with its steps in order."},
    {"get_workflow", 0, "Get a workflow, by name or id, with its steps in order."},
    {"list_repositories", 0, "List the repositories that a task can check out."},
    {"list_agent_profiles", 0, "List the agents that can work on a task."},
};

const operation_t *tool_operation(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(TOOLS); i++) {
        if (text_equal(TOOLS[i].name, name)) {
            return operation_named(name);
        }
    }
    return NULL;
}

static void describe_field(json_t *properties, const char *field, const char *description)
{
    json_object_set_new(json_object_get(properties, field), "description",
                        json_string(description));
}

static void adapt_creation(json_t *properties)
{
    json_object_set(properties, TOOL_PROMPT_FIELD, json_object_get(properties, "description"));
    json_object_del(properties, "description");
    describe_field(properties, TOOL_PROMPT_FIELD,
                   "What the agent should do. It becomes the task's description.");
    describe_field(properties, "start_agent",
                   "Starts the agent on the prompt now. True by default, unless auto_start is.");
}

static json_t *input_schema(const operation_t *operation, Token__Role role)
{
    json_t *schema = schema_reference(NULL, operation->request);
    json_t *properties = json_object_get(schema, "properties");
    for (size_t i = 0; i < operation->request->n_fields; i++) {
        const char *field = operation->request->fields[i].name;
        bool in_path = operation_field_place(operation, field) == FIELD_IN_PATH;
        if (in_path && role == TOKEN__ROLE__AGENT) {
            describe_field(properties, field, "Leave it out: it is your own.");
        } else if (in_path || operation_requires(operation, field)) {
            json_array_append_new(json_object_get(schema, "required"), json_string(field));
        }
    }
    if (operation->request == &create_task_request__descriptor) {
        adapt_creation(properties);
    }
    json_object_del(schema, "description"); /* of a message that several tools share */
    return schema;
}

static json_t *annotations(const tool_t *tool, const operation_t *operation)
{
    bool reads = operation->kind == OPERATION_READ;
    return json_pack("{s:b, s:b, s:b, s:b}", "readOnlyHint", reads, "destructiveHint",
                     (tool->traits & DESTRUCTIVE) != 0, "idempotentHint",
                     reads || (tool->traits & IDEMPOTENT), "openWorldHint",
                     (tool->traits & RUNS_AGENT) != 0);
}

char *tools_describe(Token__Role role)
{
    json_t *tools = json_array();
    for (const tool_t *tool = TOOLS; tool < TOOLS + COUNT_OF(TOOLS); tool++) {
        const operation_t *operation = operation_named(tool->name);
        if (operation_allows(operation, role)) {
            json_array_append_new(tools, json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", tool->name,
                                                   "description", tool->description, "inputSchema",
                                                   input_schema(operation, role), "outputSchema",
                                                   schema_reference(NULL, operation->result),
                                                   "annotations", annotations(tool, operation)));
        }
    }
    char *text = json_dumps(tools, JSON_COMPACT);
    json_decref(tools);
    return text;
}
