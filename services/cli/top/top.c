#include "services/cli/top/top.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/json/transcoder.h"
#include "services/cli/terminal/width.h"
#include "services/cli/top/live.h"
#include "services/cli/top/pages.h"

#include <unistd.h>

enum {
    QUEUES_PATIENCE_MS = 20000,
    /* The others need the database, which may have just frozen. */
    OTHERS_PATIENCE_MS = 5000
};

static void await_answer(feeds_t *feeds, feed_kind_t kind, int64_t deadline_ms)
{
    while (!feeds_get(feeds, kind)->answer_count && clock_monotonic_ms() < deadline_ms) {
        feeds_wait(feeds, -1);
    }
}

static Problem *await_queues(arena_t *arena, feeds_t *feeds)
{
    await_answer(feeds, FEED_QUEUES, clock_monotonic_ms() + QUEUES_PATIENCE_MS);
    const feed_t *queues = feeds_get(feeds, FEED_QUEUES);
    if (queues->problem) {
        return proto_copy(arena, queues->problem);
    }
    return queues->result
               ? NULL
               : problem_new(arena, 504, "unreachable", "the gateway did not answer in %d s",
                             QUEUES_PATIENCE_MS / 1000);
}

static void await_others(feeds_t *feeds)
{
    const QueueList *list = feeds_get(feeds, FEED_QUEUES)->result;
    int64_t deadline_ms =
        clock_monotonic_ms() + (list->database_reachable ? OTHERS_PATIENCE_MS : 0);
    for (feed_kind_t kind = FEED_QUEUES + 1; kind < FEED_TASKS; kind++) {
        await_answer(feeds, kind, deadline_ms);
    }
}

/* The list of queues, with one more field from each other feed that answered. */
static void print_json(const feeds_t *feeds)
{
    static const struct {
        feed_kind_t kind;
        const char *field;
        const char *name;
    } PARTS[] = {{FEED_CONTROLS, "in_force", "controls"},
                 {FEED_LAUNCHERS, "launchers", "launchers"},
                 {FEED_INCIDENTS, "incidents", "incidents"}};
    buffer_t json = {0};
    transcode_write(&json, feeds_get(feeds, FEED_QUEUES)->result);
    buffer_truncate(&json, json.size - 1);
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        const ProtobufCMessage *list = feeds_get(feeds, PARTS[i].kind)->result;
        if (list) {
            buffer_printf(&json, ",\"%s\":", PARTS[i].name);
            transcode_write_field(
                &json, list,
                protobuf_c_message_descriptor_get_field_by_name(list->descriptor, PARTS[i].field));
        }
    }
    buffer_append_text(&json, "}");
    output_json(json.bytes);
    buffer_free(&json);
}

static void print_once(invocation_t *invocation, feeds_t *feeds)
{
    await_others(feeds);
    if (invocation->json) {
        print_json(feeds);
        return;
    }
    screen_t screen = {
        .arena = invocation->arena, .width = width_of_terminal(stdout), .height = SIZE_MAX};
    page_overview(&screen, &(view_t){.feeds = feeds, .selected_row = SIZE_MAX});
    screen_print(&screen);
}

static Problem *run_top(invocation_t *invocation)
{
    feeds_t *feeds = feeds_new(invocation->client, invocation->workspace);
    Problem *problem = await_queues(invocation->arena, feeds);
    bool once = invocation->json || invocation_value(invocation, "--once") ||
                !output_is_terminal(stdout) || !isatty(STDIN_FILENO);
    if (!problem && once) {
        print_once(invocation, feeds);
    } else if (!problem) {
        live_run(feeds);
    }
    feeds_destroy(&feeds);
    return problem;
}

const command_t TOP_COMMANDS[] = {
    {
        "top",
        "Watch every queue, the launchers and the incidents",
        .details = "The worst queue comes first. The arrow keys choose one, Enter lists its tasks "
                   "and then a task's timeline, "
                   "and q quits. Without a terminal, or with --json, it prints once. It needs the "
                   "operator's token or an `oncall` one.",
        .parameters = PARAMETERS({"--once", .help = "Print the view once, and exit"}),
        .run = run_top,
    },
    {0},
};
