#include "common/api/labels.h"
#include "common/api/passthrough.h"
#include "common/api/profile_view.h"
#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/storms.h"
#include "services/workflow-engine/configuration/workflows.h"
#include "services/workflow-engine/rules/catalog.h"

#include <ctype.h>
#include <string.h>

enum {
    DEFAULT_IDLE_TIMEOUT_S = 600,
    MAX_IDLE_TIMEOUT_S = 30 * 24 * 60 * 60,
    MAX_QUIET_MS = 60 * 60 * 1000,
    MAX_LIST_ITEMS = 256,
    MAX_LINE_BYTES = 256,
    MAX_DESCRIPTION_BYTES = 4096,
    MAX_PROGRAM_BYTES = 4096,
    /* Linux refuses to start a program with an argument or variable of 128 KiB. */
    MAX_VALUE_BYTES = 120 << 10,
};

static object_list_t list(const change_basis_t *basis)
{
    const Catalog *catalog = basis->catalog;
    return (object_list_t){(void *const *)catalog->agent_profiles, catalog->n_agent_profiles};
}

static Problem *check_count(arena_t *arena, const char *field, size_t count)
{
    if (count > MAX_LIST_ITEMS) {
        return problem_invalid(arena, field, "%s must have at most %d items", field,
                               MAX_LIST_ITEMS);
    }
    return NULL;
}

static Problem *check_command(arena_t *arena, const AgentProfile *profile)
{
    if (profile->n_command == 0 || text_blank(profile->command[0])) {
        return check_fault(arena, "command", "must start with the program to run");
    }
    const char *program = profile->command[0];
    if (program[0] != '/' && strchr(program, ' ')) {
        return problem_with_hint(
            check_fault(arena, "command[0]", "must be a program, without its arguments"),
            "No shell reads the command. Give each argument as an item of its own.");
    }
    Problem *problem = FIRST_PROBLEM(check_count(arena, "command", profile->n_command),
                                     check_line(arena, "command[0]", program, MAX_PROGRAM_BYTES));
    for (size_t i = 1; !problem && i < profile->n_command; i++) {
        const char *field = arena_printf(arena, "command[%zu]", i);
        problem = check_text(arena, field, profile->command[i], MAX_VALUE_BYTES);
    }
    return problem;
}

/* A name that is not one may be "NAME=secret", so it is never quoted. */
static Problem *check_variable(arena_t *arena, const char *field, const char *name)
{
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || name[size] == '_') {
        size++;
    }
    if (size == 0 || size > MAX_LINE_BYTES || name[size] || isdigit((unsigned char)name[0])) {
        return problem_invalid(arena, field,
                               "a variable's name must be 1 to %d letters, digits or underscores, "
                               "and not start with a digit",
                               MAX_LINE_BYTES);
    }
    if (text_starts_with(name, "SLIPWAY_")) {
        return problem_invalid(arena, field, "variable \"%s\" is Slipway's own, like all SLIPWAY_*",
                               name);
    }
    return NULL;
}

static Problem *check_environment(arena_t *arena, const AgentProfile *profile)
{
    Problem *problem = FIRST_PROBLEM(check_count(arena, "env", profile->n_env),
                                     check_count(arena, "env_from", profile->n_env_from));
    for (size_t i = 0; !problem && i < profile->n_env; i++) {
        const AgentProfile__EnvEntry *variable = profile->env[i];
        const char *field = arena_printf(arena, "env.%s", variable->key);
        problem = FIRST_PROBLEM(check_variable(arena, "env", variable->key),
                                check_text(arena, field, variable->value, MAX_VALUE_BYTES));
    }
    for (size_t i = 0; !problem && i < profile->n_env_from; i++) {
        const char *field = arena_printf(arena, "env_from[%zu]", i);
        problem = check_variable(arena, field, profile->env_from[i]);
    }
    return problem;
}

static Problem *check_choices(arena_t *arena, const AgentProfile *profile)
{
    if (profile->kind != AGENT_PROFILE__KIND__ACP &&
        profile->kind != AGENT_PROFILE__KIND__PASSTHROUGH) {
        return check_fault(arena, "kind", "must be acp or passthrough");
    }
    if (profile->permissions != AGENT_PROFILE__PERMISSIONS__ASK &&
        profile->permissions != AGENT_PROFILE__PERMISSIONS__ALLOW) {
        return check_fault(arena, "permissions", "must be ask or allow");
    }
    return NULL;
}

static Problem *check_kind(arena_t *arena, const AgentProfile *profile)
{
    if (profile->kind == AGENT_PROFILE__KIND__PASSTHROUGH) {
        return passthrough_check(arena, profile);
    }
    if (passthrough_takes_argument(profile)) {
        return check_fault(arena, "kind",
                           "must be passthrough for a command with " PROMPT_PLACEHOLDER);
    }
    return NULL;
}

/* The request's map has entries of a type of its own, which must not be packed as the profile's. */
static void adopt_environment(arena_t *arena, AgentProfile *profile)
{
    AgentProfile__EnvEntry **given = profile->env;
    profile->env = ARENA_ARRAY(arena, AgentProfile__EnvEntry *, profile->n_env);
    for (size_t i = 0; i < profile->n_env; i++) {
        profile->env[i] = PROTO_NEW(arena, agent_profile__env_entry);
        profile->env[i]->key = proto_text(given[i], "key");
        profile->env[i]->value = proto_text(given[i], "value");
    }
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    arena_t *arena = edit->arena;
    AgentProfile *profile = object;
    adopt_environment(arena, profile);
    if (!profile->kind) {
        profile->kind = AGENT_PROFILE__KIND__ACP;
    }
    if (!profile->permissions) {
        profile->permissions = AGENT_PROFILE__PERMISSIONS__ASK;
    }
    if (!before && !profile->idle_timeout_s && !command_gave(edit->command, "idle_timeout_s")) {
        profile->idle_timeout_s = DEFAULT_IDLE_TIMEOUT_S;
    }
    return FIRST_PROBLEM(
        check_choices(arena, profile), check_command(arena, profile),
        check_environment(arena, profile),
        labels_check(arena, "labels", profile->labels, profile->n_labels),
        storms_check_profile(edit, profile),
        check_text(arena, "description", profile->description, MAX_DESCRIPTION_BYTES),
        check_line(arena, "model", profile->model, MAX_LINE_BYTES),
        check_line(arena, "mode", profile->mode, MAX_LINE_BYTES),
        check_range(arena, "idle_timeout_s", profile->idle_timeout_s, 0, MAX_IDLE_TIMEOUT_S),
        check_text(arena, "ready_pattern", profile->ready_pattern, MAX_LINE_BYTES),
        check_range(arena, "quiet_ms", profile->quiet_ms, 0, MAX_QUIET_MS),
        check_kind(arena, profile));
}

static const Workspace *workspace_of(const edit_t *edit, const AgentProfile *profile)
{
    return catalog_workspace(edit->basis->catalog, edit->command->actor, profile->workspace_id);
}

static void set_default(edit_t *edit, const Workspace *workspace, const char *profile_id)
{
    Workspace *changed = proto_copy_shallow(edit->arena, workspace);
    changed->default_agent_profile_id = profile_id;
    edit_write(edit, WRITE_UPDATE, changed);
}

/* A workspace's first profile becomes its default. */
static void after_insert(edit_t *edit, const void *object)
{
    const AgentProfile *profile = object;
    const Catalog *catalog = edit->basis->catalog;
    for (size_t i = 0; i < catalog->n_agent_profiles; i++) {
        if (text_equal(catalog->agent_profiles[i]->workspace_id, profile->workspace_id)) {
            return;
        }
    }
    set_default(edit, workspace_of(edit, profile), profile->id);
}

static void after_update(edit_t *edit, const void *object, const void *before)
{
    const AgentProfile *profile = object;
    const AgentProfile *earlier = before;
    if (!text_equal(profile->name, earlier->name)) {
        workflows_rename_profile(edit, earlier, profile->name);
    }
}

/* No other profile takes a deleted default's place: which agent runs is a person's choice. */
static Problem *before_delete(edit_t *edit, const void *object)
{
    const AgentProfile *profile = object;
    const Workspace *workspace = workspace_of(edit, profile);
    if (text_equal(workspace->default_agent_profile_id, profile->id)) {
        set_default(edit, workspace, "");
    }
    return NULL;
}

static const void *view(const edit_t *edit, const void *object)
{
    return profile_view(edit->arena, object);
}

const object_kind_t PROFILE_KIND = {
    .noun = "agent profile",
    .type = &agent_profile__descriptor,
    .in_use_hint = "Archive or delete those tasks first.",
    .list = list,
    .complete = complete,
    .after_insert = after_insert,
    .after_update = after_update,
    .before_delete = before_delete,
    .view = view,
};
