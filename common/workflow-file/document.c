#include "common/workflow-file/document.h"

#include "common/base/buffer.h"
#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/json/values.h"

#include <string.h>

enum {
    MAX_KEYS = 256
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

Problem *document_problem(arena_t *arena, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    Problem *problem =
        problem_new(arena, 400, "invalid_workflow_file", "line %d: %s", line, detail);
    problem->line_number = line;
    return problem;
}

const node_t *node_member(const node_t *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        if (text_equal(map->children[i]->key, key)) {
            return map->children[i]->kind == NODE_NULL ? NULL : map->children[i];
        }
    }
    return NULL;
}

static Problem *too_many_values(arena_t *arena, int line)
{
    return problem_with_hint(
        document_problem(arena, line, "the file has more than %d values", DOCUMENT_MAX_VALUES),
        "Divide its workflows among several files.");
}

Problem *node_attach(arena_t *arena, node_t *parent, node_t *node)
{
    size_t depth = 1;
    node_t *root = parent;
    for (; root->parent; root = root->parent) {
        depth++;
    }
    if (++root->descendant_count > DOCUMENT_MAX_VALUES) {
        return too_many_values(arena, node->line);
    }
    if (depth >= DOCUMENT_MAX_DEPTH) {
        return document_problem(arena, node->line, "values nest more than %d deep",
                                DOCUMENT_MAX_DEPTH);
    }
    if (parent->kind == NODE_MAP && parent->count >= MAX_KEYS) {
        return document_problem(arena, node->line, "a mapping has more than %d keys", MAX_KEYS);
    }
    for (size_t i = 0; parent->kind == NODE_MAP && i < parent->count; i++) {
        if (text_equal(parent->children[i]->key, node->key)) {
            return document_problem(arena, node->line, "\"%s\" is given twice, first on line %d",
                                    text_cut(arena, node->key, MAX_NAME_BYTES),
                                    parent->children[i]->line);
        }
    }
    node->parent = parent;
    ARENA_PUSH(arena, parent->children, parent->count, node);
    return NULL;
}

/* jansson keeps no lines, so this walks the text in step with the values that it parsed. */
typedef struct {
    arena_t *arena;
    const char *rest;
    int line;
} json_walk_t;

/* The next key, scalar or opening bracket. */
static const char *next_token(json_walk_t *walk)
{
    for (; *walk->rest && strchr(" \t\r\n,:]}", *walk->rest); walk->rest++) {
        walk->line += *walk->rest == '\n';
    }
    const char *start = walk->rest++;
    if (*start == '"') {
        while (*walk->rest != '"') {
            walk->rest += *walk->rest == '\\' ? 2 : 1;
        }
        walk->rest++;
    } else if (*start != '{' && *start != '[') {
        walk->rest += strcspn(walk->rest, " \t\r\n,]}");
    }
    return arena_copy(walk->arena, start, (size_t)(walk->rest - start));
}

/* NOLINTBEGIN(misc-no-recursion): node_attach bounds the depth. */
static Problem *take_json(json_walk_t *walk, json_t *value, node_t *parent, node_t *node)
{
    const char *token = next_token(walk);
    node->line = node->key ? node->line : walk->line;
    node->quoted = json_is_string(value);
    node->text = node->quoted ? arena_text(walk->arena, json_string_value(value)) : token;
    node->kind = json_is_null(value) ? NODE_NULL : NODE_SCALAR;
    if (json_is_object(value) || json_is_array(value)) {
        node->kind = json_is_object(value) ? NODE_MAP : NODE_LIST;
    }
    Problem *problem = parent ? node_attach(walk->arena, parent, node) : NULL;
    for (size_t i = 0; !problem && i < json_array_size(value); i++) {
        problem = take_json(walk, json_array_get(value, i), node, ARENA_NEW(walk->arena, node_t));
    }
    for (void *member = json_object_iter(value); member && !problem;
         member = json_object_iter_next(value, member)) {
        node_t *child = ARENA_NEW(walk->arena, node_t);
        next_token(walk);
        child->key = arena_text(walk->arena, json_object_iter_key(member));
        child->line = walk->line;
        problem = take_json(walk, json_object_iter_value(member), node, child);
    }
    return problem;
}

json_t *node_to_json(const node_t *node)
{
    if (node->kind == NODE_NULL) {
        return json_null();
    }
    if (node->kind == NODE_SCALAR) {
        json_t *typed = node->quoted ? NULL : json_loads(node->text, JSON_DECODE_ANY, NULL);
        return typed ? typed : json_string(node->text);
    }
    json_t *container = node->kind == NODE_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++) {
        const node_t *child = node->children[i];
        if (node->kind == NODE_MAP) {
            json_object_set_new(container, child->key, node_to_json(child));
        } else {
            json_array_append_new(container, node_to_json(child));
        }
    }
    return container;
}

const char *node_path(arena_t *arena, const node_t *node)
{
    if (!node->parent) {
        return "";
    }
    const char *above = node_path(arena, node->parent);
    if (node->key) {
        return arena_printf(
            arena, "%s%s%s", above, *above ? "." : "",
            text_printable(arena, text_cut(arena, node->key, MAX_NAME_BYTES), false));
    }
    size_t index = 0;
    while (node->parent->children[index] != node) {
        index++;
    }
    return arena_printf(arena, "%s[%zu]", above, index);
}
/* NOLINTEND(misc-no-recursion) */

/* JSON goes to jansson, because libyaml refuses its surrogate pairs. */
Problem *document_parse(arena_t *arena, ProtobufCBinaryData file, node_t **root)
{
    const char *text = arena_copy(arena, file.len ? (const char *)file.data : "", file.len);
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    file.data = (uint8_t *)text;
    text += skipped;
    if (text[strspn(text, " \t\r\n")] != '{') {
        return document_parse_yaml(arena, file, root);
    }
    /* jansson would build its whole tree first. This count is at most twice the exact one. */
    if (values_exceed(text, file.len - skipped, 2 * DOCUMENT_MAX_VALUES)) {
        return too_many_values(arena, 1);
    }
    json_error_t error;
    json_t *value = values_parse(text, file.len - skipped, JSON_REJECT_DUPLICATES, &error);
    if (!value) {
        /* YAML can begin with a brace too. */
        return document_parse_yaml(arena, file, root)
                   ? document_problem(arena, error.line, "this is not valid JSON: %s",
                                      text_repair(arena, error.text, strlen(error.text)))
                   : NULL;
    }
    *root = ARENA_NEW(arena, node_t);
    json_walk_t walk = {.arena = arena, .rest = text, .line = 1};
    Problem *problem = take_json(&walk, value, NULL, *root);
    json_decref(value);
    return problem;
}
