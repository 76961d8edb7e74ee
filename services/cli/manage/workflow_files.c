#include "services/cli/manage/workflow_files.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/validation.h"
#include "common/workflow-file/workflow_file.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/output.h"
#include "services/cli/up/files.h"

#include <unistd.h>

/* Reads one byte too many of a file that is too long, for the check to refuse. */
static Problem *load(arena_t *arena, const char *path, ProtobufCBinaryData *file)
{
    FILE *stream = text_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!stream) {
        return system_problem(arena, "could not open %s", path);
    }
    file->data = arena_alloc(arena, WORKFLOW_FILE_MAX_BYTES + 1);
    file->len = fread(file->data, 1, WORKFLOW_FILE_MAX_BYTES + 1, stream);
    Problem *problem = ferror(stream) ? system_problem(arena, "could not read %s", path) : NULL;
    fclose(stream);
    return problem;
}

static Problem *load_checked(invocation_t *invocation, ProtobufCBinaryData *file,
                             WorkflowList **workflows)
{
    const char *path = invocation_value(invocation, "FILE");
    Problem *problem = load(invocation->arena, path, file);
    if (problem) {
        return problem;
    }
    problem = workflow_file_read(invocation->arena, *file, workflows);
    if (problem && !text_equal(path, "-")) {
        problem->detail = arena_printf(invocation->arena, "%s: %s", path, problem->detail);
    }
    return problem;
}

void print_warnings(arena_t *arena, const char *const *warnings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        output_note(arena, STYLE_ALERT, "warning: %s", warnings[i]);
    }
}

Problem *workflow_files_check(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    ProtobufCBinaryData file = {0};
    WorkflowList *list = NULL;
    Problem *problem = load_checked(invocation, &file, &list);
    if (problem || !list) {
        return problem;
    }
    WorkflowCheck *check = PROTO_NEW(arena, workflow_check);
    warnings_t warnings = {0};
    for (size_t i = 0; i < list->n_workflows; i++) {
        workflow_warn(arena, list->workflows[i], &warnings);
    }
    check->workflows = list->workflows;
    check->n_workflows = list->n_workflows;
    check->warnings = warnings.texts;
    check->n_warnings = warnings.count;
    if (invocation->json) {
        output_message_json(check);
        return NULL;
    }
    print_warnings(arena, warnings.texts, warnings.count);
    for (size_t i = 0; i < list->n_workflows; i++) {
        const Workflow *workflow = list->workflows[i];
        output_line(arena, "%s is valid, with %zu step%s.", workflow->name, workflow->n_steps,
                    workflow->n_steps == 1 ? "" : "s");
    }
    return NULL;
}

Problem *workflow_files_prepare_import(invocation_t *invocation, call_t *call)
{
    ImportWorkflowsRequest *request = call->request;
    WorkflowList *list = NULL;
    return load_checked(invocation, &request->file, &list);
}

void workflow_files_print_import(invocation_t *invocation, const void *result)
{
    const WorkflowImport *import = result;
    print_warnings(invocation->arena, import->warnings, import->n_warnings);
    for (size_t i = 0; i < import->n_created; i++) {
        output_line(invocation->arena, "Created %s.", import->created[i]);
    }
    for (size_t i = 0; i < import->n_replaced; i++) {
        output_line(invocation->arena, "Replaced %s.", import->replaced[i]);
    }
    for (size_t i = 0; i < import->n_skipped; i++) {
        output_line(invocation->arena, "Skipped %s, which exists; --replace would replace it.",
                    import->skipped[i]);
    }
}

Problem *workflow_files_export(invocation_t *invocation)
{
    call_t call = {0};
    Problem *problem = request_build(invocation, &call);
    if (!problem && invocation->json) {
        ((ExportWorkflowRequest *)call.request)->format = EXPORT_WORKFLOW_REQUEST__FORMAT__JSON;
    }
    problem = problem ? problem : client_send(invocation->client, invocation->arena, &call);
    if (problem) {
        return problem;
    }
    /* A terminal is spared control characters, and a file gets every byte. */
    const RawFile *file = call.result;
    fputs(isatty(STDOUT_FILENO) ? text_printable(invocation->arena, file->text, true) : file->text,
          stdout);
    return NULL;
}
