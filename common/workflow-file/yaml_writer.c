#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/workflow-file/document.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

static int append_output(void *buffer, unsigned char *bytes, size_t size)
{
    buffer_append(buffer, bytes, size);
    return 1;
}

/* Whether some reader of YAML would take the bare text for a number, a boolean or a null. */
static bool looks_typed(const char *text)
{
    static const char *const WORDS[] = {"null", "true", "false", "yes", "no",
                                        "on",   "off",  "y",     "n"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(text, WORDS[i]) == 0) {
            return true;
        }
    }
    return text_empty(text) || strchr("0123456789+-.~<=", *text);
}

/* libyaml falls back to quotes wherever the chosen style cannot hold the text. */
static yaml_scalar_style_t style_of(const char *text)
{
    /* YAML counts these as line breaks, and only an escape keeps them. */
    if (strstr(text, "\xC2\x85") || strstr(text, "\xE2\x80\xA8") || strstr(text, "\xE2\x80\xA9")) {
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    }
    if (strchr(text, '\n')) {
        return YAML_LITERAL_SCALAR_STYLE;
    }
    return looks_typed(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
}

static int add_scalar(yaml_document_t *document, const char *text, yaml_scalar_style_t style)
{
    return yaml_document_add_scalar(document, NULL, (yaml_char_t *)text, -1, style);
}

/* Returns the new node's number. */
/* NOLINTNEXTLINE(misc-no-recursion): the values came from a document of bounded depth. */
static int add_value(yaml_document_t *document, json_t *value)
{
    int node = 0;
    if (json_is_object(value)) {
        node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach(value, key, member)
        {
            int key_node = add_scalar(document, key, style_of(key));
            yaml_document_append_mapping_pair(document, node, key_node,
                                              add_value(document, member));
        }
    } else if (json_is_array(value)) {
        node = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        for (size_t i = 0; i < json_array_size(value); i++) {
            yaml_document_append_sequence_item(document, node,
                                               add_value(document, json_array_get(value, i)));
        }
    } else if (json_is_string(value)) {
        node = add_scalar(document, json_string_value(value), style_of(json_string_value(value)));
    } else {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        node = add_scalar(document, text, YAML_PLAIN_SCALAR_STYLE);
        free(text);
    }
    return node;
}

const char *document_write_yaml(arena_t *arena, json_t *value)
{
    yaml_document_t document;
    yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
    add_value(&document, value);

    buffer_t text = {0};
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, &text);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document); /* which also frees the document */
    yaml_emitter_delete(&emitter);
    return buffer_finish(&text, arena);
}
