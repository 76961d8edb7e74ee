#include "common/api/token_secret.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/bus/join_token.h"
#include "services/cli/cluster/commands.h"
#include "services/cli/terminal/output.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *value;
} secret_t;

static const char *random_text(arena_t *arena)
{
    bus_key_t key;
    randombytes_buf(key.bytes, sizeof key.bytes);
    return key_format(arena, &key);
}

/* Names and values have no character that JSON or a shell would need quoted. */
static void print_all(const invocation_t *invocation, const secret_t *secrets, size_t count)
{
    arena_t *arena = invocation->arena;
    const char *members = "";
    for (size_t i = 0; i < count; i++) {
        members = arena_printf(arena, "%s%s\"%s\":\"%s\"", members, i ? "," : "", secrets[i].name,
                               secrets[i].value);
        if (!invocation->json) {
            output_line(arena, "%s=%s", secrets[i].name, secrets[i].value);
        }
    }
    if (invocation->json) {
        output_json(arena_printf(arena, "{%s}", members));
    }
}

static Problem *print_secrets(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    if (sodium_init() < 0) {
        return problem_new(arena, 500, "system_error", "the system gave no randomness");
    }
    bool token_only = invocation_value(invocation, "--join-token") != NULL;
    const char *bus_secret = token_only
                                 ? text_trim(arena, text_or(getenv("SLIPWAY_BUS_SECRET"), ""))
                                 : random_text(arena);
    if (strlen(bus_secret) < BUS_SECRET_LEAST_BYTES) {
        return usage_problem(arena, "--join-token needs the deployment's SLIPWAY_BUS_SECRET in the "
                                    "environment");
    }
    const secret_t secrets[] = {
        {"SLIPWAY_JOIN_TOKEN", join_token_make(arena, bus_secret, id_new(arena), true)},
        {"SLIPWAY_BUS_SECRET", bus_secret},
        {"SLIPWAY_OPERATOR_TOKEN", token_secret_new(arena)},
        {"SLIPWAY_DATABASE_PASSWORD", random_text(arena)},
    };
    print_all(invocation, secrets, token_only ? 1 : COUNT_OF(secrets));
    return NULL;
}

const command_t SECRETS_COMMANDS[] = {
    {
        "secrets",
        "Print fresh secrets for a deployment on several machines",
        .details = "It needs nothing to be running, and prints the lines of an .env file. The join "
                   "token enrols\nany number of launchers until it is revoked.",
        .parameters = PARAMETERS({"--join-token", .help = "Print only another join token, for the "
                                                          "SLIPWAY_BUS_SECRET in the environment"}),
        .offline = true,
        .run = print_secrets,
    },
    {0},
};
