/* What the bus's target and its mutator share. */
#pragma once

#include "common/base/proto.h"
#include "common/json/transcoder.h"
#include "proto/bus.pb-c.h"
#include "tests/fuzz/fuzz.h"

/* The input itself, unless it is an Envelope in JSON. No frame begins with a brace. */
static inline ProtobufCBinaryData frame_of_input(arena_t *arena, const uint8_t *bytes, size_t size)
{
    json_t *json = size && *bytes == '{' ? json_loadb((const char *)bytes, size, 0, NULL) : NULL;
    Envelope envelope = ENVELOPE__INIT;
    bool is_json = json && !transcode_read(arena, json, TRANSCODE_LENIENT, &envelope);
    json_decref(json);
    return is_json ? proto_pack(arena, &envelope) : (ProtobufCBinaryData){size, (uint8_t *)bytes};
}
