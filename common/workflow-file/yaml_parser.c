#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/workflow-file/document.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    arena_t *arena;
    node_t *root;
    node_t *open;      /* the list or map that is being filled */
    const node_t *key; /* that waits for its value */
} builder_t;

static Problem *add_node(builder_t *builder, node_t *node)
{
    arena_t *arena = builder->arena;
    node_t *parent = builder->open;
    bool is_container = node->kind == NODE_LIST || node->kind == NODE_MAP;
    if (!parent && builder->root) {
        return node->kind == NODE_NULL
                   ? NULL
                   : problem_with_hint(
                         document_problem(arena, node->line, "expected one document, not several"),
                         "List all the workflows under one \"workflows\".");
    }
    if (parent && parent->kind == NODE_MAP && !builder->key) {
        builder->key = node;
        return is_container ? problem_with_hint(
                                  document_problem(arena, node->line, "expected a field's name"),
                                  "Put text that begins with \"{\" in quotes.")
                            : NULL;
    }
    if (builder->key) {
        node->key = builder->key->text;
        node->line = builder->key->line;
        builder->key = NULL;
    }
    if (is_container) {
        builder->open = node;
    }
    if (!parent) {
        builder->root = node->kind == NODE_NULL ? NULL : node;
        return NULL;
    }
    return node_attach(arena, parent, node);
}

static Problem *add_scalar(builder_t *builder, const yaml_event_t *event, node_t *node)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL"};
    size_t size = event->data.scalar.length;
    node->text = arena_copy(builder->arena, event->data.scalar.value, size);
    if (text_valid_prefix(node->text, size) != size) {
        return document_problem(builder->arena, node->line, "text must be UTF-8 without NUL");
    }
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   text_equal((const char *)event->data.scalar.tag, YAML_STR_TAG);
    bool is_null = !node->quoted && text_in_list(node->text, NULLS, COUNT_OF(NULLS));
    node->kind = is_null ? NODE_NULL : NODE_SCALAR;
    return add_node(builder, node);
}

static Problem *take_event(builder_t *builder, const yaml_event_t *event)
{
    node_t *node = ARENA_NEW(builder->arena, node_t);
    node->line = (int)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event, node);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        return add_node(builder, node);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        builder->open = builder->open ? builder->open->parent : NULL;
        return NULL;
    case YAML_ALIAS_EVENT:
        return problem_with_hint(
            document_problem(builder->arena, node->line, "expected a value, not an alias"),
            "Write the value out, or put text that begins with \"*\" in quotes.");
    default:
        return NULL;
    }
}

static Problem *syntax_problem(arena_t *arena, const yaml_parser_t *parser,
                               ProtobufCBinaryData file)
{
    if (parser->error == YAML_READER_ERROR) {
        int line = 1;
        for (size_t i = 0; i < parser->problem_offset && i < file.len; i++) {
            line += file.data[i] == '\n';
        }
        return problem_with_hint(document_problem(arena, line, "%s", parser->problem),
                                 "Save the file as UTF-8 text.");
    }
    const char *context = parser->context
                              ? arena_printf(arena, ", %s that begins on line %zu", parser->context,
                                             parser->context_mark.line + 1)
                              : "";
    Problem *problem =
        document_problem(arena, (int)parser->problem_mark.line + 1, "this is not valid YAML: %s%s",
                         text_or(parser->problem, "it is too large"), context);
    return problem_with_hint(
        problem, "Indent with spaces, not tabs, and put text that has \": \" in quotes.");
}

Problem *document_parse_yaml(arena_t *arena, ProtobufCBinaryData file, node_t **root)
{
    builder_t builder = {.arena = arena};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, file.data, file.len);
    Problem *problem = NULL;
    for (bool ended = false; !ended && !problem;) {
        yaml_event_t event;
        if (yaml_parser_parse(&parser, &event)) {
            ended = event.type == YAML_STREAM_END_EVENT;
            problem = take_event(&builder, &event);
            yaml_event_delete(&event);
        } else {
            problem = syntax_problem(arena, &parser, file);
        }
    }
    yaml_parser_delete(&parser);
    *root = builder.root;
    return problem;
}
