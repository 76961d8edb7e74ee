#include "common/base/proto.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

static Problem *default_to_member(UNUSED invocation_t *invocation, call_t *call)
{
    TokenRequest *request = call->request;
    if (request->role == TOKEN_REQUEST__ROLE__NO_ROLE) {
        request->role = TOKEN_REQUEST__ROLE__MEMBER;
    }
    return NULL;
}

static const char *role_of(arena_t *arena, const Token *token)
{
    return proto_enum_name(arena, &token__role__descriptor, token->role);
}

/* The secret stands alone on standard output, for $(slipway token create NAME). */
static void print_secret(invocation_t *invocation, const void *result)
{
    const Token *token = result;
    output_note(invocation->arena, STYLE_PLAIN,
                "Created the %s token \"%s\". Use it as SLIPWAY_TOKEN; it is shown only now.",
                role_of(invocation->arena, token), token->name);
    output_line(invocation->arena, "%s", token->token);
}

static void print_tokens(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const TokenList *list = result;
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "ROLE", "CREATED", "NAME");
    for (size_t i = 0; i < list->n_tokens; i++) {
        const Token *token = list->tokens[i];
        GRID_ROW(&grid, token->id, role_of(arena, token), wording_time(arena, token->created_at),
                 token->name);
    }
    print_list(&grid, "No tokens. Make one with `slipway token create NAME`.");
}

const command_t TOKEN_COMMANDS[] = {
    {
        "token create",
        "Create a token, and print its secret",
        .parameters = PARAMETERS({"NAME", .field = "name", .help = "Who or what will use it"},
                                 {"--role", "ROLE", .field = "role",
                                  .help = "viewer, member (the default), admin or oncall"}),
        .operation = "create_token",
        .prepare = default_to_member,
        .print = print_secret,
    },
    {
        "token list",
        "List the tokens",
        .operation = "list_tokens",
        .print = print_tokens,
    },
    {
        "token revoke",
        "Revoke a token",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_token",
        .print = print_removed,
    },
    {0},
};
