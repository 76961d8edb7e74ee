#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/bus/join_token.h"
#include "proto/cluster.pb-c.h"
#include "services/cli/cluster/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

static const char *with_commas(arena_t *arena, const char *const *words, size_t count)
{
    buffer_t joined = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&joined, "%s%s", i ? "," : "", words[i]);
    }
    return buffer_finish(&joined, arena);
}

static void print_launchers(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const LauncherList *list = result;
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "NAME", "STATE", "AGENTS", "KEY", "LABELS");
    for (size_t i = 0; i < list->n_launchers; i++) {
        const Launcher *launcher = list->launchers[i];
        bool live = text_equal(launcher->state, "live");
        GRID_ROW(&grid, launcher->id, launcher->name,
                 live && launcher->draining ? "draining" : launcher->state,
                 live ? arena_printf(arena, "%d/%d", launcher->used_slots, launcher->slots) : "",
                 arena_printf(arena, "%.8s", text_or(launcher->public_key, "local")),
                 with_commas(arena, launcher->labels, launcher->n_labels));
    }
    print_list(&grid, "No launchers. Add one with `slipway launcher invite`.");
}

/* The command stands alone on standard output, to be copied or piped to ssh. */
static void print_invitation(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const JoinToken *token = result;
    bool is_new = text_empty(token->launcher_id);
    output_note(arena, STYLE_PLAIN, "Run this on the launcher's machine%s. It serves %s, until %s.",
                is_new ? "" : ", with the folder that it had",
                token->max_uses == 1 ? "once" : arena_printf(arena, "%d times", token->max_uses),
                wording_time(arena, token->expires_at));
    const char *engines = with_commas(arena, token->engines, token->n_engines);
    output_line(arena,
                "SLIPWAY_JOIN_TOKEN=%s slipway-launcher --engines %s --launcher-dir "
                "~/.local/share/slipway-launcher",
                token->token, wording_shell(arena, &engines, 1));
}

static void print_revoked(invocation_t *invocation, const void *result)
{
    const LauncherRevoked *revoked = result;
    output_line(invocation->arena, "Revoked launcher %s. It is cut off, and stops its agents.",
                revoked->name);
    if (!text_empty(revoked->revoked_join_token_id)) {
        output_line(invocation->arena,
                    "Its join token %s is revoked too, so new launchers need another.",
                    revoked->revoked_join_token_id);
    }
}

static void print_join_tokens(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const JoinTokenList *list = result;
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "STATE", "USES", "EXPIRES", "NAME");
    for (size_t i = 0; i < list->n_join_tokens; i++) {
        const JoinToken *token = list->join_tokens[i];
        GRID_ROW(&grid, token->id, token->state,
                 token->max_uses ? arena_printf(arena, "%d/%d", token->uses, token->max_uses)
                                 : arena_printf(arena, "%d", token->uses),
                 text_or(wording_time(arena, token->expires_at), "never"), token->name);
    }
    print_list(&grid, "No join tokens. Make one with `slipway launcher invite`.");
}

/* Only its id travels, since a path ends up in proxies' logs. */
static Problem *name_token_by_id(invocation_t *invocation, call_t *call)
{
    RevokeJoinTokenRequest *request = call->request;
    join_claims_t claims;
    if (join_token_read(invocation->arena, request->id, &claims)) {
        request->id = claims.id;
        request->offline = claims.offline;
    } else if (text_starts_with(request->id, JOIN_TOKEN_PREFIX)) {
        return usage_problem(invocation->arena, "TOKEN is not a whole join token");
    }
    return NULL;
}

static void print_token_revoked(invocation_t *invocation, const void *result)
{
    output_line(invocation->arena, "Revoked join token %s. Launchers that it enrolled stay.",
                ((const JoinToken *)result)->id);
}

const command_t LAUNCHER_COMMANDS[] = {
    {
        "launcher list",
        "List the launchers",
        .operation = "list_launchers",
        .print = print_launchers,
    },
    {
        "launcher invite",
        "Print the command that adds a launcher on another machine",
        .parameters = PARAMETERS(
            {"--name", "TEXT", .field = "name", .help = "What the join token is for"},
            {"--uses", "N", .field = "max_uses", .help = "Launchers that may use it; 1 by default"},
            {"--expires-in-s", "N", .field = "expires_in_s", .help = "One day by default"},
            {"--for", "LAUNCHER", .field = "launcher_id",
             .help = "Let in again a launcher that was revoked or has lost its key"}),
        .operation = "create_join_token",
        .print = print_invitation,
    },
    {
        "launcher revoke",
        "Revoke a launcher's key, which stops its agents",
        .details = "Work that it has not pushed stays on its disk. To retire a launcher gently, "
                   "drain it first.",
        .parameters = PARAMETERS(
            {"LAUNCHER", .field = "id", .help = "Its name or id"},
            {"--keep-join-token", .field = "keep_join_token",
             .help = "Leave its join token open, though that machine could use it to enrol anew"}),
        .operation = "revoke_launcher",
        .print = print_revoked,
    },
    {
        "launcher tokens",
        "List the join tokens",
        .operation = "list_join_tokens",
        .print = print_join_tokens,
    },
    {
        "launcher revoke-token",
        "Revoke a join token; the launchers that it enrolled stay",
        .parameters = PARAMETERS({"TOKEN", .field = "id", .help = "Its id, or the token itself"}),
        .operation = "revoke_join_token",
        .prepare = name_token_by_id,
        .print = print_token_revoked,
    },
    {0},
};
