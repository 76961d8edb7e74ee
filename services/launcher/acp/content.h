#pragma once

#include <jansson.h>

/* What a transcript shows of a content block, in a message or a tool's output. It lasts as long as
 * the block. */
const char *content_text(const json_t *block);
