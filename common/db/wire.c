#include "common/db/wire.h"

#include "common/base/id.h"
#include "common/base/text.h"

#include <endian.h>
#include <string.h>

static void put_word(buffer_t *wire, uint32_t value)
{
    uint32_t word = htobe32(value);
    memcpy(buffer_extend(wire, sizeof word), &word, sizeof word);
}

void wire_put_array(buffer_t *wire, wire_type_t type, size_t count)
{
    const uint32_t dimensions = 1;
    const uint32_t may_hold_nulls = 1;
    const uint32_t first_index = 1;
    const uint32_t header[] = {htobe32(dimensions), htobe32(may_hold_nulls), htobe32(type),
                               htobe32((uint32_t)count), htobe32(first_index)};
    buffer_append(wire, header, sizeof header);
}

void wire_put_null(buffer_t *wire)
{
    put_word(wire, UINT32_MAX);
}

void wire_put_bytes(buffer_t *wire, const void *bytes, size_t size)
{
    put_word(wire, (uint32_t)size);
    buffer_append(wire, bytes, size);
}

void wire_put_integer(buffer_t *wire, int64_t value, size_t size)
{
    uint64_t word = htobe64((uint64_t)value);
    wire_put_bytes(wire, (const char *)&word + sizeof word - size, size);
}

void wire_put_id(buffer_t *wire, const char *id)
{
    uint8_t bytes[ID_BYTES];
    if (id_parse(id, bytes)) {
        wire_put_bytes(wire, bytes, sizeof bytes);
    } else {
        wire_put_null(wire);
    }
}

void wire_put_text(buffer_t *wire, arena_t *arena, const char *text)
{
    size_t size = strlen(text);
    if (text_valid_prefix(text, size) != size) {
        text = text_repair(arena, text, size);
        size = strlen(text);
    }
    wire_put_bytes(wire, text, size);
}

int64_t wire_get_integer(const char *bytes, size_t size)
{
    uint64_t value = size && (bytes[0] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | (unsigned char)bytes[i];
    }
    return (int64_t)value;
}
