/* A request's body, through the gateway's parser and the transcoder. The input is an operation's
 * name, a space and the body, which is read both as its request and as its result. */
#include "common/api/operations.h"
#include "common/base/proto.h"
#include "services/gateway/rest/json_body.h"
#include "tests/fuzz/fuzz.h"

static void expect_round_trip(arena_t *arena, const ProtobufCMessage *message)
{
    const char *written = expect_valid_json(arena, message);
    json_t *parsed = json_loads(written, 0, NULL);
    void *again = proto_new(arena, message->descriptor);
    const Problem *problem = transcode_read(arena, parsed, TRANSCODE_STRICT, again);
    json_decref(parsed);
    expect_same_text(problem ? arena_printf(arena, "%s: %s", problem->detail, written) : "", "");
    expect_same_text(expect_valid_json(arena, again), written);

    /* As an engine gets it. */
    const void *received = proto_unpack(arena, message->descriptor, proto_pack(arena, message));
    expect_same_text(expect_valid_json(arena, received), written);
}

static void read_as(arena_t *arena, const json_t *body, const ProtobufCMessageDescriptor *type)
{
    void *strict = proto_new(arena, type);
    void *lenient = proto_new(arena, type);
    const Problem *problem = transcode_read(arena, body, TRANSCODE_STRICT, strict);
    bool is_tolerable = !transcode_read(arena, body, TRANSCODE_LENIENT, lenient);
    if (problem) {
        expect_clear_refusal(problem);
    } else {
        assert(is_tolerable && proto_equal(strict, lenient));
        expect_valid_texts(strict);
        expect_round_trip(arena, strict);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *space = memchr(bytes, ' ', size);
    if (!space) {
        return 0;
    }
    arena_t *arena = arena_new();
    size_t name_size = (size_t)(space - bytes);
    const operation_t *operation = operation_named(arena_copy(arena, bytes, name_size));
    if (!operation) {
        operation = &OPERATIONS[bytes[0] % OPERATION_COUNT];
    }
    buffer_t text = {0};
    buffer_append(&text, space + 1, size - name_size - 1);
    json_t *body = NULL;
    const Problem *problem = json_body_parse(arena, &text, &body);
    if (problem) {
        expect_clear_refusal(problem);
    } else {
        read_as(arena, body, operation->request);
        read_as(arena, body, operation->result);
    }
    json_decref(body);
    buffer_free(&text);
    arena_destroy(&arena);
    return 0;
}
