#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool is_valid_text(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

void expect_same_text(const char *left, const char *right)
{
    if (!text_equal(left, right)) {
        fprintf(stderr, "These differ:\n%s\n----\n%s\n", left, right);
        abort();
    }
}

void expect_clear_refusal(const Problem *problem)
{
    assert(problem->status >= 400 && problem->status < 500);
    assert(!text_empty(problem->code) && !text_empty(problem->detail));
    const char *texts[] = {problem->detail, problem->hint, problem->field};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert(is_valid_text(text_or(texts[i], "")) && !text_has_control(texts[i]));
    }
}

const char *expect_valid_json(arena_t *arena, const void *message)
{
    buffer_t json = {0};
    transcode_write(&json, message);
    json_error_t error;
    json_t *parsed = json_loadb(json.bytes, json.size, 0, &error);
    expect_same_text(parsed ? "" : error.text, "");
    json_decref(parsed);
    return buffer_finish(&json, arena);
}

/* NOLINTNEXTLINE(misc-no-recursion): no message contains itself. */
void expect_valid_texts(const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    for (size_t index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        bool is_text = field->type == PROTOBUF_C_TYPE_STRING;
        if (!proto_field_selected(message, field) ||
            (!is_text && field->type != PROTOBUF_C_TYPE_MESSAGE)) {
            continue;
        }
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        void **items = proto_field(message, field);
        items = repeated ? *items : items;
        for (size_t i = 0; i < (repeated ? *proto_field_count(message, field) : 1); i++) {
            if (items[i] && is_text) {
                expect_same_text(is_valid_text(items[i]) ? "" : field->name, "");
            } else if (items[i]) {
                expect_valid_texts(items[i]);
            }
        }
    }
}

int count_lines(const char *bytes, size_t size)
{
    int count = 1;
    for (size_t i = 0; i < size; i++) {
        count += bytes[i] == '\n';
    }
    return count;
}

const char *resave(arena_t *arena, const char *text, const char *line_end)
{
    buffer_t saved = {0};
    buffer_printf(&saved, BYTE_ORDER_MARK "%s", line_end);
    text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (; *text; text++) {
        if (*text == '\n') {
            buffer_append_text(&saved, line_end);
        } else {
            buffer_append(&saved, text, 1);
        }
    }
    return buffer_finish(&saved, arena);
}
