#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/kind.h"

static object_list_t list(const change_basis_t *basis)
{
    return (object_list_t){(void *const *)basis->tokens, basis->token_count};
}

/* These are in order of their rights. */
static bool is_workspace_role(Token__Role role)
{
    return role >= TOKEN__ROLE__VIEWER && role <= TOKEN__ROLE__ADMIN;
}

/* Nobody makes, changes or revokes a token that may do more than their own. */
static Problem *check_authority(const edit_t *edit, const char *field, Token__Role role)
{
    Token__Role own = edit->command->actor->role;
    if (own == TOKEN__ROLE__OPERATOR ||
        (is_workspace_role(own) && is_workspace_role(role) && role <= own)) {
        return NULL;
    }
    Problem *problem =
        problem_new(edit->arena, 403, "forbidden", "this token cannot manage %s tokens",
                    proto_enum_name(edit->arena, &token__role__descriptor, (int)role));
    problem->field = field;
    return problem_with_hint(problem, "Use the operator's token.");
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    Token *token = object;
    const Token *earlier = before;
    if (!is_workspace_role(token->role) && token->role != TOKEN__ROLE__ONCALL) {
        return check_fault(edit->arena, "role", "must be viewer, member, admin or oncall");
    }
    if (earlier) {
        return FIRST_PROBLEM(check_authority(edit, "id", earlier->role),
                             check_authority(edit, "role", token->role));
    }
    if (text_empty(edit->command->token_secret)) {
        return problem_new(edit->arena, 400, "malformed_command",
                           "the command lacks the new token's secret");
    }
    token->token = edit->command->token_secret;
    return check_authority(edit, "role", token->role);
}

static Problem *before_delete(edit_t *edit, const void *object)
{
    return check_authority(edit, "id", ((const Token *)object)->role);
}

/* The secret is stored nowhere, so a repeated creation takes it from the command again. */
static const void *view(const edit_t *edit, const void *object)
{
    Token *shown = proto_copy_shallow(edit->arena, object);
    shown->token = text_equal(shown->id, edit->command->id) ? edit->command->token_secret : "";
    return shown;
}

const object_kind_t TOKEN_KIND = {
    .noun = "token",
    .type = &token__descriptor,
    /* A token's replacement is made before the old one is revoked. */
    .names_may_repeat = true,
    .list = list,
    .complete = complete,
    .before_delete = before_delete,
    .view = view,
};
