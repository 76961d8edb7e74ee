/* A workflow file is refused with its line, or survives being exported and being saved anew. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/validation.h"
#include "common/workflow-file/workflow_file.h"
#include "tests/fuzz/fuzz.h"

static const WorkflowList *read_valid(arena_t *arena, const char *text)
{
    WorkflowList *list = NULL;
    const Problem *problem =
        workflow_file_read(arena, (ProtobufCBinaryData){strlen(text), (uint8_t *)text}, &list);
    expect_same_text(problem ? arena_printf(arena, "%s in\n%s", problem->detail, text) : "", "");
    return list;
}

static void expect_same(arena_t *arena, const void *left, const void *right)
{
    expect_same_text(expect_valid_json(arena, left), expect_valid_json(arena, right));
    assert(proto_equal(left, right));
}

static void check_workflow(arena_t *arena, const Workflow *workflow)
{
    assert(!workflow_validate(arena, workflow).problem);
    expect_valid_texts(workflow);
    workflow_warn(arena, workflow, &(warnings_t){0});
    const char *yaml = workflow_file_write(arena, workflow, FILE_AS_YAML);
    const char *json = workflow_file_write(arena, workflow, FILE_AS_JSON);
    const char *forms[] = {yaml, json, resave(arena, yaml, "\r\n"), resave(arena, json, "\r\n\n")};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_same(arena, workflow, read_valid(arena, forms[i])->workflows[0]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    char *text = arena_copy(arena, bytes, size);
    WorkflowList *list = NULL;
    const Problem *problem =
        workflow_file_read(arena, (ProtobufCBinaryData){size, (uint8_t *)text}, &list);
    if (problem) {
        expect_clear_refusal(problem);
        assert(problem->line_number > 0);
    } else {
        for (size_t i = 0; i < list->n_workflows; i++) {
            check_workflow(arena, list->workflows[i]);
        }
    }
    /* A file in UTF-16, or one that has carriage returns, is not in the clean form. */
    if (!problem && text_valid_prefix(text, size) == size && !strchr(text, '\r')) {
        expect_same(arena, list, read_valid(arena, resave(arena, text, "\r\n")));
    }
    arena_destroy(&arena);
    return 0;
}
