/* Dials an engine as a launcher that misbehaves, to test what the engine lets it do.
 *
 *   bus-client ADDRESS NAME KEYS
 *
 * KEYS is a launcher's key file, or "none" for a connection without CURVE. Each line of standard
 * input is an Envelope as JSON, and is sent as it is. Each frame that comes back is printed
 * as a line of JSON. "connected" is printed after the handshake. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/channel.h"
#include "common/json/transcoder.h"
#include "proto/bus.pb-c.h"

#include <czmq.h>
#include <event2/buffer.h>
#include <jansson.h>

typedef struct {
    struct event_base *loop;
    arena_t *arena;
    channel_t *channel;
    struct evbuffer *input;
} client_t;

static void on_frame(void *context, UNUSED const sender_t *sender, ProtobufCBinaryData frame)
{
    const client_t *client = context;
    buffer_t json = {0};
    transcode_write(&json, proto_unpack(client->arena, &envelope__descriptor, frame));
    puts(buffer_finish(&json, client->arena));
}

static void on_writable(UNUSED void *context, bool writable)
{
    puts(writable ? "connected" : "disconnected");
}

static void send_line(const client_t *client, const char *line)
{
    json_t *json = json_loads(line, 0, NULL);
    Envelope *envelope = PROTO_NEW(client->arena, envelope);
    const Problem *problem = transcode_read(client->arena, json, TRANSCODE_STRICT, envelope);
    json_decref(json);
    if (problem) {
        fprintf(stderr, "%s\n", problem->detail);
        exit(EXIT_FAILURE);
    }
    ProtobufCBinaryData frame = proto_pack(client->arena, envelope);
    channel_send(client->channel, NULL, frame.data, frame.len);
}

static void on_input(evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const client_t *client = context;
    if (evbuffer_read(client->input, descriptor, -1) <= 0) {
        event_base_loopbreak(client->loop);
    }
    for (char *line; (line = evbuffer_readln(client->input, NULL, EVBUFFER_EOL_LF)); free(line)) {
        send_line(client, line);
    }
}

static bool read_keys(const char *path, bus_credentials_t *credentials)
{
    char own[KEY_TEXT_SIZE] = "";
    char engines[KEY_TEXT_SIZE] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    bool read = fscanf(file, "%64s %64s", own, engines) == 2 &&
                key_parse(own, &credentials->own.secret_key) &&
                key_parse(engines, &credentials->listener);
    fclose(file);
    credentials->own = key_pair_of(&credentials->own.secret_key);
    return read;
}

int main(int argc, char **argv)
{
    bus_credentials_t credentials = {0};
    bool plain = argc == 4 && text_equal(argv[3], "none");
    if (argc != 4 || (!plain && !read_keys(argv[3], &credentials))) {
        fputs("usage: bus-client ADDRESS NAME KEYS\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    zsys_handler_set(NULL);
    client_t client = {event_base_new(), arena_new(), NULL, evbuffer_new()};
    client.channel = channel_connect(client.loop, arena_printf(client.arena, "tcp://%s", argv[1]),
                                     arena_printf(client.arena, "%s#%d", argv[2], getpid()),
                                     plain ? NULL : &credentials,
                                     (channel_handlers_t){on_frame, on_writable, &client});
    struct event *input =
        event_new(client.loop, STDIN_FILENO, EV_READ | EV_PERSIST, on_input, &client);
    event_add(input, NULL);
    event_base_dispatch(client.loop);

    event_free(input);
    channel_destroy(&client.channel);
    evbuffer_free(client.input);
    arena_destroy(&client.arena);
    event_base_free(client.loop);
    return EXIT_SUCCESS;
}
