#include "services/launcher/acp/content.h"

#include "common/base/text.h"
#include "services/launcher/acp/wire.h"

const char *content_text(const json_t *block)
{
    const char *type = wire_text(block, "type");
    if (text_equal(type, "resource_link")) {
        return wire_text(block, "uri");
    }
    if (text_equal(type, "resource")) {
        const json_t *resource = json_object_get(block, "resource");
        return text_or(wire_text(resource, "text"), wire_text(resource, "uri"));
    }
    if (text_equal(type, "image")) {
        return "[an image is left out]";
    }
    return text_equal(type, "audio") ? "[a recording is left out]" : wire_text(block, "text");
}
