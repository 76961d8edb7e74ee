/* Making a task, and changing the fields that it was made with. */
#include "common/api/git_names.h"
#include "services/workflow-engine/rules/commands.h"
#include "services/workflow-engine/rules/limits.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"

#include <string.h>

enum {
    DERIVED_TITLE_BYTES = 72
};

/* The description's first line, shortened at a word. */
static const char *derive_title(arena_t *arena, const char *description)
{
    description += strspn(description, " \t\r\n");
    size_t line_size = strcspn(description, "\r\n");
    if (line_size <= DERIVED_TITLE_BYTES) {
        return text_or(text_trim(arena, arena_copy(arena, description, line_size)),
                       "Untitled task");
    }
    const char *start = text_cut(arena, description, DERIVED_TITLE_BYTES);
    const char *space = strrchr(start, ' ');
    size_t size =
        space && space - start > DERIVED_TITLE_BYTES / 2 ? (size_t)(space - start) : strlen(start);
    return arena_printf(arena, "%.*s…", (int)size, start);
}

static Problem *set_title(decision_t *decision, const char *title)
{
    if (strlen(title) > MAX_TITLE_BYTES) {
        return problem_invalid(decision->arena, "title", "the title is longer than %d bytes",
                               MAX_TITLE_BYTES);
    }
    decision->record->title = text_blank(title)
                                  ? derive_title(decision->arena, decision->record->description)
                                  : text_trim(decision->arena, title);
    return NULL;
}

static Problem *set_profile(decision_t *decision, const char *reference)
{
    const AgentProfile *profile =
        catalog_profile(decision->moment->catalog, decision->record->workspace_id, reference);
    if (!profile && !text_empty(reference)) {
        return problem_not_found(decision->arena, "agent_profile_id", "agent profile", reference);
    }
    decision->record->agent_profile_id = profile ? profile->id : "";
    return NULL;
}

Problem *check_branch(arena_t *arena, const char *field, const char *name)
{
    const char *fault = text_empty(name) ? NULL : git_branch_fault(name);
    return fault ? problem_invalid(arena, field, "\"%s\" cannot be a branch: %s", name, fault)
                 : NULL;
}

static Problem *add_row(decision_t *decision, const TaskRepositoryRequest *request)
{
    arena_t *arena = decision->arena;
    const char *path = arena_printf(arena, "repositories[%zu]", decision->task->n_repositories);
    const Repository *repository = catalog_repository(
        decision->moment->catalog, decision->record->workspace_id, request->repository_id);
    if (text_empty(request->repository_id)) {
        return problem_invalid(arena, arena_printf(arena, "%s.repository_id", path),
                               "each row needs a repository");
    }
    if (!repository) {
        return problem_not_found(arena, arena_printf(arena, "%s.repository_id", path), "repository",
                                 request->repository_id);
    }
    if (request->pr_number < 0) {
        return problem_invalid(arena, arena_printf(arena, "%s.pr_number", path),
                               "a pull request's number cannot be negative");
    }
    if (request->include_changes && repository->url[0] != '/') {
        return problem_invalid(arena, arena_printf(arena, "%s.include_changes", path),
                               "repository \"%s\" is not a local clone", repository->name);
    }
    TaskRepository *row = PROTO_NEW(arena, task_repository);
    row->id = decision_new_id(decision);
    row->task_id = decision->record->id;
    row->position = (int32_t)decision->task->n_repositories;
    row->repository_id = repository->id;
    row->base_branch = text_trim(arena, request->base_branch);
    row->checkout_branch = git_plain_branch(text_trim(arena, request->checkout_branch));
    row->pr_number = request->pr_number;
    row->include_changes = request->include_changes;
    PROTO_PUSH(arena, decision->task, repositories, row);
    Problem *problem =
        check_branch(arena, arena_printf(arena, "%s.base_branch", path), row->base_branch);
    return problem ? problem
                   : check_branch(arena, arena_printf(arena, "%s.checkout_branch", path),
                                  row->checkout_branch);
}

static Problem *check_shape(arena_t *arena, const CreateTaskRequest *request)
{
    if (request->start_agent && request->auto_start) {
        return problem_with_hint(
            problem_invalid(arena, "auto_start", "start_agent and auto_start exclude each other"),
            "Use start_agent to start now, or auto_start to let the step decide.");
    }
    if (strlen(request->external_id) > MAX_EXTERNAL_ID_BYTES) {
        return problem_invalid(arena, "external_id", "the external id is longer than %d bytes",
                               MAX_EXTERNAL_ID_BYTES);
    }
    if (request->n_repositories > MAX_REPOSITORY_ROWS) {
        return problem_invalid(arena, "repositories", "a task has at most %d repositories",
                               MAX_REPOSITORY_ROWS);
    }
    return NULL;
}

static Problem *begin_task(decision_t *decision, const Command *command)
{
    const CreateTaskRequest *request = command->create_task;
    const Catalog *catalog = decision->moment->catalog;
    const Workspace *workspace = catalog_workspace(catalog, command->actor, request->workspace_id);
    if (!workspace) {
        return problem_not_found(decision->arena, "workspace_id", "workspace",
                                 request->workspace_id);
    }
    const char *wanted = text_or(request->workflow_id, workspace->default_workflow_id);
    const Workflow *workflow = catalog_workflow(catalog, workspace->id, wanted);
    if (text_empty(wanted)) {
        return problem_invalid(decision->arena, "workflow_id",
                               "workspace \"%s\" has no default workflow", workspace->name);
    }
    if (!workflow) {
        return problem_not_found(decision->arena, "workflow_id", "workflow", wanted);
    }
    TaskRecord *record = PROTO_NEW(decision->arena, task_record);
    record->id = command->id;
    record->workspace_id = workspace->id;
    record->workflow_id = workflow->id;
    record->description = request->description;
    record->external_id = request->external_id;
    record->priority = request->priority;
    record->created_by = command->actor->name;
    record->created_at = decision->moment->now_us;
    record->checkout_generation = 1;
    decision->task = PROTO_NEW(decision->arena, task_aggregate);
    decision->task->record = record;
    decision->record = record;
    decision->workflow = workflow;
    return NULL;
}

static Problem *place(decision_t *decision, const CreateTaskRequest *request)
{
    bool step_named = !text_empty(request->workflow_step_id);
    const Step *step = step_named ? workflow_step(decision->workflow, request->workflow_step_id)
                                  : workflow_first_step(decision->workflow, request->start_agent);
    if (!step) {
        return problem_not_found(decision->arena, "workflow_step_id", "step",
                                 request->workflow_step_id);
    }
    history_add(decision, EVENT__KIND__CREATED)->to_step_name = step->name;
    step_enter(decision, step, request->auto_start);
    if (request->start_agent && !text_blank(request->description)) {
        /* Only a step that the caller chose has its on_turn_start run for this prompt. */
        prompt_add_description(decision)->trigger_owed = step_named;
    } else if (request->start_agent) {
        prompt_add_automatic(decision);
    }
    return NULL;
}

Problem *task_create(decision_t *decision, const Command *command)
{
    const CreateTaskRequest *request = command->create_task;
    Problem *problem = check_shape(decision->arena, request);
    problem = problem ? problem : begin_task(decision, command);
    problem = problem ? problem : set_title(decision, request->title);
    problem = problem ? problem : set_profile(decision, request->agent_profile_id);
    for (size_t i = 0; !problem && i < request->n_repositories; i++) {
        problem = add_row(decision, request->repositories[i]);
    }
    return problem ? problem : place(decision, request);
}

Problem *task_update(decision_t *decision, const Command *command)
{
    const UpdateTaskRequest *request = command->update_task;
    const TaskRecord before = *decision->record;
    Problem *problem = NULL;
    if (command_gave(command, "description")) {
        decision->record->description = request->description;
    }
    if (command_gave(command, "priority")) {
        decision->record->priority = request->priority;
    }
    if (command_gave(command, "title")) {
        problem = set_title(decision, request->title);
    }
    if (!problem && command_gave(command, "agent_profile_id")) {
        problem = set_profile(decision, request->agent_profile_id);
    }
    if (!proto_equal(&before, decision->record)) {
        history_add(decision, EVENT__KIND__UPDATED);
    }
    return problem;
}
