#include "services/workflow-engine/configuration/controls.h"

#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/rules/catalog.h"

enum {
    MAX_REASON_BYTES = 500,
    MAX_LIVE_AGENTS = 1000000
};

static Problem *check_reason(const edit_t *edit, const char *reason)
{
    return check_line(edit->arena, "reason", reason, MAX_REASON_BYTES);
}

static Control *draft(edit_t *edit, Control__Action action, const char *reason)
{
    Control *control = PROTO_NEW(edit->arena, control);
    control->id = edit_new_id(edit);
    control->action = action;
    control->actor = edit->command->actor->name;
    control->reason = reason;
    control->created_at = edit->basis->now_us;
    return control;
}

static void end(edit_t *edit, const Control *control)
{
    Control *ended = proto_copy_shallow(edit->arena, control);
    ended->ended_at = edit->basis->now_us;
    edit_write(edit, WRITE_UPDATE, ended);
}

static Control__Action kind_of(const Control *control)
{
    switch (control->action) {
    case CONTROL__ACTION__RESUME:
        return CONTROL__ACTION__PAUSE;
    case CONTROL__ACTION__UNDRAIN:
        return CONTROL__ACTION__DRAIN;
    default:
        return control->action;
    }
}

static bool lifts(const Control *control)
{
    return control->action == CONTROL__ACTION__LIMIT ? control->max_live_agents == 0
                                                     : control->action != kind_of(control);
}

static bool same_matter(const Control *one, const Control *other)
{
    return kind_of(one) == kind_of(other) && text_equal(one->workspace_id, other->workspace_id) &&
           text_equal(one->agent_profile_id, other->agent_profile_id) &&
           text_equal(one->launcher_id, other->launcher_id);
}

/* Gives what is then in force. What holds already is not recorded again, so a repeat is safe. */
static ControlsInForce *enact(edit_t *edit, Control *control)
{
    const Catalog *catalog = edit->basis->catalog;
    ControlsInForce *result = PROTO_NEW(edit->arena, controls_in_force);
    bool holds_already = lifts(control);
    for (size_t i = 0; i < catalog->n_controls; i++) {
        Control *earlier = catalog->controls[i];
        bool same = same_matter(earlier, control);
        if (same) {
            holds_already = !lifts(control) && earlier->max_live_agents == control->max_live_agents;
        }
        if (same && !holds_already) {
            end(edit, earlier);
        } else {
            PROTO_PUSH(edit->arena, result, in_force, earlier);
        }
    }
    if (holds_already) {
        return result;
    }
    if (lifts(control)) {
        control->ended_at = control->created_at;
    } else {
        PROTO_PUSH(edit->arena, result, in_force, control);
    }
    edit_write(edit, WRITE_INSERT, control);
    return result;
}

static const Workspace *workspace_with_id(const edit_t *edit, const char *id)
{
    return catalog_workspace(edit->basis->catalog, edit->command->actor, id);
}

static Problem *aim_at_profile(edit_t *edit, Control *control, const PauseRequest *request)
{
    const void *found = NULL;
    Problem *problem = edit_find(edit, &PROFILE_KIND, request, "agent_profile_id", &found);
    if (problem) {
        return problem;
    }
    const AgentProfile *profile = found;
    control->workspace_id = profile->workspace_id;
    control->agent_profile_id = profile->id;
    control->target = arena_printf(edit->arena, "agent %s in workspace %s", profile->name,
                                   workspace_with_id(edit, profile->workspace_id)->name);
    return NULL;
}

static void aim_at_workspace(edit_t *edit, Control *control, const Workspace *workspace)
{
    control->workspace_id = workspace->id;
    control->target = arena_printf(edit->arena, "workspace %s", workspace->name);
}

/* A script's unset variable must not pause, or resume, more than was meant. */
static Problem *check_not_empty(const edit_t *edit, const PauseRequest *request, const char *field)
{
    bool empty = command_gave(edit->command, field) && text_empty(proto_text(request, field));
    return check_fault(edit->arena, field, empty ? "must not be empty; leave it out" : NULL);
}

Problem *controls_pause(edit_t *edit, Control__Action action, const PauseRequest *request)
{
    const char *workspace_id = NULL;
    Problem *problem = FIRST_PROBLEM(check_reason(edit, request->reason),
                                     check_not_empty(edit, request, "workspace_id"),
                                     check_not_empty(edit, request, "agent_profile_id"),
                                     edit_find_workspace(edit, request, &workspace_id));
    if (problem) {
        return problem;
    }
    Control *control = draft(edit, action, request->reason);
    control->target = "all";
    if (!text_empty(request->agent_profile_id)) {
        problem = aim_at_profile(edit, control, request);
    } else if (!text_empty(request->workspace_id)) {
        aim_at_workspace(edit, control, workspace_with_id(edit, workspace_id));
    }
    if (!problem) {
        edit->change->result = &enact(edit, control)->base;
    }
    return problem;
}

Problem *controls_drain(edit_t *edit, Control__Action action, const DrainRequest *request)
{
    const change_basis_t *basis = edit->basis;
    Problem *problem = FIRST_PROBLEM(
        check_reason(edit, request->reason),
        check_one_match(edit->arena, "id", "launcher", request->id, basis->launcher_count));
    if (problem) {
        return problem;
    }
    Control *control = draft(edit, action, request->reason);
    control->launcher_id = basis->launchers[0]->id;
    control->target = arena_printf(edit->arena, "launcher %s", basis->launchers[0]->name);
    edit->change->result = &enact(edit, control)->base;
    return NULL;
}

Problem *controls_check_limit(const edit_t *edit, int32_t max_live_agents)
{
    return check_range(edit->arena, "max_live_agents", max_live_agents, 0, MAX_LIVE_AGENTS);
}

static ControlsInForce *enact_limit(edit_t *edit, const Workspace *workspace, const char *reason)
{
    Control *control = draft(edit, CONTROL__ACTION__LIMIT, reason);
    aim_at_workspace(edit, control, workspace);
    control->max_live_agents = workspace->max_live_agents;
    return enact(edit, control);
}

void controls_record_limit(edit_t *edit, const Workspace *workspace)
{
    enact_limit(edit, workspace, "");
}

Problem *controls_limit(edit_t *edit, const LimitRequest *request)
{
    const char *workspace_id = NULL;
    Problem *problem = FIRST_PROBLEM(check_reason(edit, request->reason),
                                     controls_check_limit(edit, request->max_live_agents),
                                     edit_find_workspace(edit, request, &workspace_id));
    if (problem) {
        return problem;
    }
    Workspace *workspace = proto_copy_shallow(edit->arena, workspace_with_id(edit, workspace_id));
    if (workspace->max_live_agents != request->max_live_agents) {
        workspace->max_live_agents = request->max_live_agents;
        edit_write(edit, WRITE_UPDATE, workspace);
    }
    edit->change->result = &enact_limit(edit, workspace, request->reason)->base;
    return NULL;
}

void controls_forget(edit_t *edit, const char *object_id)
{
    const Catalog *catalog = edit->basis->catalog;
    for (size_t i = 0; i < catalog->n_controls; i++) {
        const Control *control = catalog->controls[i];
        if (text_equal(control->workspace_id, object_id) ||
            text_equal(control->agent_profile_id, object_id)) {
            end(edit, control);
        }
    }
}
