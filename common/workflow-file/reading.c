#include "common/workflow-file/reading.h"

#include "common/base/buffer.h"
#include "common/base/checks.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "common/workflow-file/workflow.h"

#include <strings.h>

void reading_refuse(reading_t *reading, const node_t *node, const char *hint, const char *format,
                    ...)
{
    if (reading->problem) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vprintf(reading->arena, format, arguments);
    va_end(arguments);
    reading->problem = document_problem(reading->arena, node->line, "%s", detail);
    reading->problem->field = node_path(reading->arena, node);
    reading->problem->hint = text_or(hint, "");
}

void reading_remember(reading_t *reading, const void *address, const node_t *node)
{
    origin_t origin = {address, node};
    if (node) {
        ARENA_PUSH(reading->arena, reading->origins, reading->origin_count, origin);
    }
}

const node_t *reading_origin(const reading_t *reading, const void *address, const node_t *fallback)
{
    for (size_t i = 0; i < reading->origin_count; i++) {
        if (reading->origins[i].address == address) {
            return reading->origins[i].node;
        }
    }
    return fallback;
}

static const char *quote(arena_t *arena, const char *text)
{
    return arena_printf(arena, "\"%s\"", text_cut(arena, text, MAX_NAME_BYTES));
}

static const char *const KIND_NAMES[] = {[NODE_NULL] = "nothing",
                                         [NODE_SCALAR] = "text",
                                         [NODE_LIST] = "a list",
                                         [NODE_MAP] = "a mapping"};

static void refuse_value(reading_t *reading, const node_t *node, const char *expected)
{
    if (reading->problem) {
        return;
    }
    arena_t *arena = reading->arena;
    const char *subject = node->key ? node->key : text_or(node_path(arena, node), "the file");
    reading_refuse(reading, node, NULL, "expected %s for %s, not %s", expected,
                   text_cut(arena, subject, MAX_NAME_BYTES),
                   node->kind == NODE_SCALAR ? quote(arena, node->text) : KIND_NAMES[node->kind]);
}

const node_t *read_kind(reading_t *reading, const node_t *node, node_kind_t kind)
{
    if (node && node->kind != kind) {
        refuse_value(reading, node, KIND_NAMES[kind]);
        return NULL;
    }
    return node;
}

static bool require_known(reading_t *reading, const node_t *node, const char *name,
                          const char *noun, names_t known)
{
    bool is_known = text_in_list(name, known.names, known.count);
    if (!is_known && !reading->problem) {
        reading_refuse(reading, node,
                       unknown_name_hint(reading->arena, name, noun, known.names, known.count),
                       "there is no %s %s", noun, quote(reading->arena, name));
    }
    return is_known;
}

const node_t *read_map(reading_t *reading, const node_t *node, const char *noun, names_t known)
{
    const node_t *map = read_kind(reading, node, NODE_MAP);
    for (size_t i = 0; map && i < map->count; i++) {
        require_known(reading, map->children[i], map->children[i]->key, noun, known);
    }
    return map;
}

const node_t *read_required(reading_t *reading, const node_t *map, const char *key)
{
    const node_t *member = node_member(map, key);
    if (map && !member && !reading->problem) {
        reading_refuse(reading, map, NULL, "expected \"%s\" in %s", key,
                       text_or(node_path(reading->arena, map), "the file"));
    }
    return member;
}

void read_text(reading_t *reading, const node_t *node, const char **text)
{
    reading_remember(reading, (const void *)text, node);
    *text = read_kind(reading, node, NODE_SCALAR) ? node->text : "";
}

void read_integer(reading_t *reading, const node_t *node, int32_t *number)
{
    int64_t value = 0;
    if (node && (node->kind != NODE_SCALAR || !text_to_integer(node->text, &value))) {
        refuse_value(reading, node, "a whole number");
    } else if (value < INT32_MIN || value > INT32_MAX) {
        refuse_value(reading, node, "a number of at most nine digits");
    }
    reading_remember(reading, number, node);
    *number = (int32_t)value;
}

bool read_flag(reading_t *reading, const node_t *node)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on"};
    if (!node) {
        return false;
    }
    for (size_t i = 0; node->kind == NODE_SCALAR && i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(node->text, WORDS[i]) == 0) {
            return i % 2 == 1;
        }
    }
    refuse_value(reading, node, "true or false");
    return false;
}

const char *read_name(reading_t *reading, const node_t *node, const char *noun, names_t known)
{
    bool valid = read_kind(reading, node, NODE_SCALAR) &&
                 require_known(reading, node, node->text, noun, known);
    return valid ? node->text : "";
}

void read_step_position(reading_t *reading, const node_t *node, const Workflow *workflow,
                        const char **step_name)
{
    if (!node || reading->problem) {
        return;
    }
    int32_t *position = ARENA_NEW(reading->arena, int32_t);
    read_integer(reading, node, position);
    const Step *step = workflow_step_at(workflow, *position);
    if (step) {
        reading_remember(reading, (const void *)step_name, node);
        *step_name = step->name;
        return;
    }
    buffer_t hint = {0};
    buffer_append_text(&hint, "The positions are");
    for (size_t i = 0; i < workflow->n_steps; i++) {
        buffer_printf(&hint, " %d%s", workflow->steps[i]->position,
                      i + 1 < workflow->n_steps ? "," : ".");
    }
    reading_refuse(reading, node, buffer_finish(&hint, reading->arena), "no step has position %d",
                   *position);
}
