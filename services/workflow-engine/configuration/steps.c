/* Adding, changing, moving and deleting one step. */
#include "common/base/checks.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/inert.h"
#include "common/workflow-file/validation.h"
#include "services/workflow-engine/configuration/workflows.h"
#include "services/workflow-engine/rules/catalog.h"

typedef struct {
    const Workflow *before;
    Workflow *draft;
    warnings_t warnings;
} revision_t;

static Problem *begin_revision(edit_t *edit, const void *request, revision_t *revision)
{
    const void *found = NULL;
    Problem *problem = edit_find(edit, &WORKFLOW_KIND, request, "workflow_id", &found);
    *revision = (revision_t){found, problem ? NULL : proto_copy(edit->arena, found), {0}};
    return problem;
}

static Problem *finish_revision(edit_t *edit, revision_t *revision, const Step *refuge)
{
    Workflow *draft = revision->draft;
    for (size_t i = 0; i < draft->n_steps; i++) {
        Step *step = draft->steps[i];
        if (inert_follow_steps(edit->arena, step, revision->before, draft)) {
            warnings_add(edit->arena, &revision->warnings,
                         "step \"%s\" lost an action that was only kept for export", step->name);
        }
    }
    Problem *problem = workflow_complete(edit, draft);
    if (!problem) {
        workflow_write_steps(
            edit, revision->before, draft, refuge,
            "Say where they go with move_to_step_id, or --move-to on the command line.");
    }
    return problem;
}

/* Lists the draft's steps without this one, and with it at `index` unless that is SIZE_MAX. */
static void arrange(arena_t *arena, Workflow *draft, Step *step, size_t index)
{
    Step **others = draft->steps;
    size_t count = draft->n_steps;
    draft->steps = NULL;
    draft->n_steps = 0;
    for (size_t i = 0; i <= count; i++) {
        if (draft->n_steps == index) {
            PROTO_PUSH(arena, draft, steps, step);
        }
        if (i < count && others[i] != step) {
            PROTO_PUSH(arena, draft, steps, others[i]);
        }
    }
    for (size_t i = 0; i < draft->n_steps; i++) {
        draft->steps[i]->position = (int32_t)i;
    }
}

/* Takes the request's fields, puts the step in its place, and answers with it. */
static Problem *apply(edit_t *edit, revision_t *revision, Step *step, const StepRequest *request)
{
    const Workflow *before = revision->before;
    const Step *earlier = workflow_step(before, step->id);
    bool positioned = command_gave(edit->command, "position");
    edit_copy_fields(edit, step, request, true);
    Problem *problem = check_range(edit->arena, "position", step->position, 0, INT32_MAX);
    if (!earlier || step->position != earlier->position) {
        size_t last = earlier ? before->n_steps - 1 : before->n_steps;
        size_t index = 0;
        while (index < last && (!positioned || before->steps[index]->position < step->position)) {
            index++;
        }
        arrange(edit->arena, revision->draft, step, index);
    }
    step_claim_start(revision->draft, step);
    problem = problem ? problem : finish_revision(edit, revision, NULL);
    edit->change->result = (const void *)workflow_step(revision->draft, step->id);
    return problem;
}

Problem *steps_create(edit_t *edit, const StepRequest *request)
{
    revision_t revision;
    Problem *problem = begin_revision(edit, request, &revision);
    if (problem) {
        return problem;
    }
    /* A repeat finds the step that its first attempt made. */
    edit->change->result = (const void *)workflow_step(revision.before, edit->command->id);
    if (edit->change->result) {
        return NULL;
    }
    Step *step = PROTO_NEW(edit->arena, step);
    step->id = edit->command->id;
    return apply(edit, &revision, step, request);
}

Problem *steps_update(edit_t *edit, const StepRequest *request)
{
    revision_t revision;
    Problem *problem = begin_revision(edit, request, &revision);
    if (problem) {
        return problem;
    }
    Step *step = (Step *)workflow_step(revision.draft, request->id);
    if (step) {
        return apply(edit, &revision, step, request);
    }
    if (edit->command->repeated && !id_valid(request->id)) {
        /* The first attempt may have renamed it. */
        edit->change->result =
            (const void *)workflow_step(revision.before, text_trim(edit->arena, request->name));
    }
    return edit->change->result ? NULL : problem_not_found(edit->arena, "id", "step", request->id);
}

static void drop_moves(action_list_t actions, const char *target_id)
{
    size_t kept = 0;
    for (size_t i = 0; i < *actions.count; i++) {
        if (!text_equal((*actions.items)[i]->workflow_step_id, target_id)) {
            (*actions.items)[kept++] = (*actions.items)[i];
        }
    }
    *actions.count = kept;
}

/* A link is not pointed elsewhere: where tasks go next is a person's choice. */
static void drop_links(arena_t *arena, Step *step, const Step *deleted, warnings_t *warnings)
{
    step_link_t *links = NULL;
    size_t count = step_links(arena, step, &links);
    for (size_t i = 0; i < count; i++) {
        if (text_equal(*links[i].step_id, deleted->id)) {
            warnings_add(arena, warnings, "step \"%s\" no longer refers to \"%s\" in %s",
                         step->name, deleted->name, links[i].field);
        }
    }
    for (trigger_t trigger = 0; trigger < TRIGGER_COUNT; trigger++) {
        drop_moves(step_actions(step, trigger), deleted->id);
    }
    if (text_equal(step->pull_from_step_id, deleted->id)) {
        step->pull_from_step_id = "";
    }
    if (step->session_target && text_equal(step->session_target->workflow_step_id, deleted->id)) {
        step->session_target = NULL;
    }
}

Problem *steps_delete(edit_t *edit, const DeleteStepRequest *request)
{
    arena_t *arena = edit->arena;
    StepDeletion *deletion = PROTO_NEW(arena, step_deletion);
    edit->change->result = &deletion->base;
    revision_t revision;
    Problem *problem = begin_revision(edit, request, &revision);
    if (problem) {
        return problem;
    }
    Step *step = (Step *)workflow_step(revision.draft, request->id);
    if (!step) {
        return edit->command->repeated ? NULL : problem_not_found(arena, "id", "step", request->id);
    }
    const Step *refuge = workflow_step(revision.draft, request->move_to_step_id);
    if (!refuge && !text_empty(request->move_to_step_id)) {
        return problem_not_found(arena, "move_to_step_id", "step", request->move_to_step_id);
    }
    if (refuge == step) {
        return problem_invalid(arena, "move_to_step_id", "its tasks must go to another step");
    }
    arrange(arena, revision.draft, step, SIZE_MAX);
    for (size_t i = 0; i < revision.draft->n_steps; i++) {
        drop_links(arena, revision.draft->steps[i], step, &revision.warnings);
    }
    problem = finish_revision(edit, &revision, refuge);
    deletion->warnings = revision.warnings.texts;
    deletion->n_warnings = revision.warnings.count;
    return problem;
}
