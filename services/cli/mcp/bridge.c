#include "services/cli/mcp/bridge.h"

#include "common/api/mcp_names.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/json/values.h"
#include "services/cli/terminal/output.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

enum {
    /* More than a gateway takes, so that it is the gateway that refuses a longer line. */
    MAX_LINE_BYTES = 4 << 20
};

/* False at the end of the input. What is past the limit is dropped. */
static bool read_line(buffer_t *line)
{
    buffer_truncate(line, 0);
    int byte = getchar();
    for (; byte != EOF && byte != '\n'; byte = getchar()) {
        if (line->size < MAX_LINE_BYTES) {
            *buffer_extend(line, 1) = (char)byte;
        }
    }
    return byte != EOF || line->size > 0;
}

/* No version, method or tool has a name that a header cannot hold, so the gateway will refuse a
 * message whose header is left out here. */
static void add_header(arena_t *arena, post_t *post, const char *name, const json_t *value)
{
    const char *text = text_or(json_string_value(value), "");
    for (const char *letter = text; *letter; letter++) {
        if (!isgraph((unsigned char)*letter)) {
            return;
        }
    }
    ARENA_PUSH(arena, post->headers, post->header_count, arena_printf(arena, "%s: %s", name, text));
}

/* The stateless revisions repeat parts of the message in headers; the others need none. */
static void add_headers(arena_t *arena, post_t *post, const json_t *message)
{
    const json_t *params = json_object_get(message, "params");
    const json_t *version = json_object_get(json_object_get(params, "_meta"), MCP_VERSION_KEY);
    if (version) {
        add_header(arena, post, MCP_VERSION_HEADER, version);
        add_header(arena, post, MCP_METHOD_HEADER, json_object_get(message, "method"));
        add_header(arena, post, MCP_NAME_HEADER, json_object_get(params, "name"));
    }
}

static bool is_rpc_reply(const char *text)
{
    json_t *reply = json_loads(text, 0, NULL);
    bool found = json_object_get(reply, "jsonrpc") || json_is_array(reply);
    json_decref(reply);
    return found;
}

/* A client waits for the reply to each request, so one that was never served gets an error. */
static void report(arena_t *arena, const json_t *message, const Problem *problem)
{
    output_problem(arena, problem, false);
    json_t *id = json_object_get(message, "id");
    if (id && json_object_get(message, "method")) {
        json_t *reply = json_pack("{ss sO s{si ss s{ss}}}", "jsonrpc", "2.0", "id", id, "error",
                                  "code", RPC_INTERNAL_ERROR, "message", problem->detail, "data",
                                  "code", problem->code);
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        json_decref(reply);
    }
}

static void relay(client_t *client, arena_t *arena, const buffer_t *line)
{
    json_t *message = values_parse(line->bytes, line->size, JSON_ALLOW_NUL, NULL);
    post_t post = {.path = MCP_PATH, .body = {line->size, (uint8_t *)line->bytes}};
    add_headers(arena, &post, message);
    const Problem *problem = client_post(client, arena, &post);
    if (is_rpc_reply(post.reply)) {
        puts(post.reply);
    } else if (problem) {
        report(arena, message, problem);
    } else if (!text_empty(post.reply)) {
        report(arena, message,
               problem_new(arena, 500, "unexpected_reply", "the reply is not one of Slipway's"));
    }
    json_decref(message);
}

static Problem *bridge(invocation_t *invocation)
{
    arena_t *arena = arena_new();
    buffer_t line = {0};
    while (fflush(stdout) == 0 && read_line(&line)) {
        if (!text_blank(buffer_text(&line))) {
            relay(invocation->client, arena, &line);
        }
        arena_reset(arena);
    }
    buffer_free(&line);
    arena_destroy(&arena);
    return NULL;
}

const command_t MCP_COMMANDS[] = {
    {
        "mcp",
        "Serve Slipway's tools to an MCP client over standard input and output",
        .details = "Give it to the client as its server's command. The tools are those that the "
                   "token allows.",
        .run = bridge,
    },
    {0},
};
