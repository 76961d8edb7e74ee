/* Whatever an agent prints, through real pipes and the whole ACP driver. The driver writes only
 * JSON-RPC, reports only valid text in Outputs that the bus carries, ends no turn that it has not
 * begun, and does the same however the bytes are cut into reads. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/bus.h"
#include "services/launcher/acp/acp.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 4096 /* the least that one holds */
};

/* Plays the execution's part, and notes all that the driver does. */
typedef struct {
    arena_t *arena;
    driver_t *driver;
    transcript_t transcript;
    buffer_t notes;
    buffer_t sent;
    bool ready;
    bool in_turn;
    bool between_turns;
    bool failed;
    int turn_count;
    Order__Permit permit;
} scene_t;

static int agent_input = -1;
static int agent_output = -1;

/* Takes the place of process_start, and keeps the agent's ends of the pipes. */
process_t *__wrap_process_start(guardian_t *guardian, const process_spec_t *spec,
                                process_ended_fn *ended, void *context);
process_t *__wrap_process_start(UNUSED guardian_t *guardian, const process_spec_t *spec,
                                UNUSED process_ended_fn *ended, UNUSED void *context)
{
    agent_input = dup(spec->descriptors[STDIN_FILENO]);
    agent_output = dup(spec->descriptors[STDOUT_FILENO]);
    fcntl(agent_input, F_SETFL, O_NONBLOCK);
    return NULL;
}

static void on_output(void *context, arena_t **arena, Report__Output *output)
{
    scene_t *scene = context;
    expect_valid_texts(output);
    assert(protobuf_c_message_get_packed_size(&output->base) < BUS_MAX_MESSAGE_BYTES);
    for (size_t i = 0; i < output->n_entries; i++) {
        Message *entry = output->entries[i];
        assert(id_valid(entry->id));
        if (entry->kind == MESSAGE__KIND__PERMISSION && entry->status == MESSAGE__STATUS__PENDING) {
            scene->permit.message_id = arena_text(scene->arena, entry->id);
            scene->permit.option_id = arena_text(scene->arena, entry->options[0]->option_id);
        }
        entry->id = "";
        entry->created_at = 0;
        buffer_printf(&scene->notes, "%s\n", expect_valid_json(*arena, entry));
    }
    arena_destroy(arena);
}

static void on_ready(void *context, const char *conversation, bool conversation_lost)
{
    scene_t *scene = context;
    assert(!scene->in_turn && !text_empty(conversation) && is_valid_text(conversation));
    buffer_printf(&scene->notes, "ready %s %d\n", conversation, conversation_lost);
    scene->ready = true;
}

static void on_turn_ended(void *context, const char *stop_reason)
{
    scene_t *scene = context;
    assert(scene->in_turn && !text_empty(stop_reason) && is_valid_text(stop_reason));
    buffer_printf(&scene->notes, "ended %s\n", stop_reason);
    scene->in_turn = false;
    scene->between_turns = true;
}

static void on_failed(void *context, const FailureFacts *facts, UNUSED const char *evidence)
{
    scene_t *scene = context;
    assert(facts->cause && !scene->failed);
    expect_valid_texts(facts);
    buffer_printf(&scene->notes, "failed %d\n", facts->cause);
    scene->failed = true;
    ACP_DRIVER.stop(scene->driver, STOP_BY_CLOSING);
}

static void on_junk(void *context, const char *line, size_t size)
{
    assert(!memchr(line, '\n', size));
    buffer_printf(&((scene_t *)context)->notes, "junk %zu\n", size);
}

static void ignore(UNUSED void *context)
{
}

static AgentSettings *settings_of_turn(const scene_t *scene)
{
    AgentSettings *settings = PROTO_NEW(scene->arena, agent_settings);
    settings->model = scene->turn_count == 1 ? "large" : "";
    settings->mode = scene->turn_count == 1 ? "edit" : "";
    settings->plan_mode = scene->turn_count == 2;
    return settings;
}

/* What an engine would order next. */
static void respond(scene_t *scene)
{
    transcript_flush(&scene->transcript);
    if (!text_empty(scene->permit.message_id) && !scene->failed) {
        ACP_DRIVER.permit(scene->driver, &scene->permit);
        scene->permit.message_id = "";
    }
    if (scene->between_turns && !scene->failed) {
        scene->between_turns = false;
        ACP_DRIVER.configure(scene->driver, settings_of_turn(scene));
    }
    if (scene->ready && !scene->failed) {
        scene->ready = false;
        scene->in_turn = true;
        scene->turn_count++;
        transcript_begin_turn(&scene->transcript);
        ACP_DRIVER.prompt(scene->driver, "Go on.");
    }
}

static void print(scene_t *scene, struct event_base *loop, const char *bytes, size_t size)
{
    ssize_t written = write(agent_output, bytes, size);
    assert(written == (ssize_t)size);
    event_base_loop(loop, EVLOOP_NONBLOCK);
    respond(scene);
    char sent[PIPE_BYTES];
    for (ssize_t count; (count = read(agent_input, sent, sizeof sent)) > 0;) {
        buffer_append(&scene->sent, sent, (size_t)count);
    }
}

static void check_sent(const char *line)
{
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        json_t *message = json_loadb(line, (size_t)(end - line), 0, NULL);
        assert(text_equal(json_string_value(json_object_get(message, "jsonrpc")), "2.0"));
        bool is_reply = json_object_get(message, "result") || json_object_get(message, "error");
        assert(is_reply ? json_object_get(message, "id") : json_object_get(message, "method"));
        json_decref(message);
    }
}

/* The lowest bits of the input's size choose among the ways to start. */
static Order__Start *start_order(const scene_t *scene, size_t size)
{
    Order__Start *start = PROTO_NEW(scene->arena, order__start);
    start->profile = PROTO_NEW(scene->arena, agent_profile);
    PROTO_PUSH(scene->arena, start->profile, command, "agent");
    start->profile->permissions = size & 1 ? AGENT_PROFILE__PERMISSIONS__ALLOW : 0;
    start->conversation = size & 2 ? "earlier" : "";
    start->settings = settings_of_turn(scene);
    return start;
}

/* A read never holds the ends of two lines, so that the responses fall at the same places. With
 * `overlap`, it goes so far into the next line. */
static const char *play(arena_t *arena, const char *output, size_t size, size_t overlap)
{
    static const driver_events_t EVENTS = {.on_ready = on_ready,
                                           .on_activity = ignore,
                                           .on_turn_ended = on_turn_ended,
                                           .on_failed = on_failed,
                                           .on_hung_up = ignore,
                                           .on_junk = on_junk};
    scene_t scene = {.arena = arena, .permit = ORDER__PERMIT__INIT};
    scene.transcript = (transcript_t){.sink = on_output, .context = &scene};
    service_t service = {.loop = event_base_new()};
    host_t host = {.service = &service, .pipe_stock = pipe_stock_new(service.loop)};
    scene.driver = ACP_DRIVER.start(&(driver_spec_t){.host = &host,
                                                     .start = start_order(&scene, size),
                                                     .folder = "/",
                                                     .environment = environment_base(arena),
                                                     .transcript = &scene.transcript,
                                                     .asks_sign_in = size & 4,
                                                     .events = &EVENTS,
                                                     .context = &scene});
    for (const char *at = output, *last = output + size; at < last && !scene.failed;) {
        const char *newline = memchr(at, '\n', (size_t)(last - at));
        const char *end = newline ? newline + 1 : last;
        for (size_t i = 0; i < overlap && end < last && *end != '\n'; i++) {
            end++;
        }
        size_t piece = MIN((size_t)(end - at), PIPE_BYTES);
        print(&scene, service.loop, at, piece);
        at += piece;
    }
    ACP_DRIVER.destroy(&scene.driver);
    close(agent_input);
    close(agent_output);
    pipe_stock_destroy(&host.pipe_stock);
    event_base_free(service.loop);
    transcript_free(&scene.transcript);
    const char *sent = buffer_finish(&scene.sent, arena);
    check_sent(sent);
    buffer_append_text(&scene.notes, sent);
    return buffer_finish(&scene.notes, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    const char *output = (const char *)bytes;
    expect_same_text(play(arena, output, size, 0), play(arena, output, size, size % 61 + 1));
    arena_destroy(&arena);
    return 0;
}
