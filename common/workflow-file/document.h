/* A YAML or JSON document as one kind of tree, in which every value knows its line. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <jansson.h>
#include <stdbool.h>

enum {
    DOCUMENT_MAX_DEPTH = 32,
    DOCUMENT_MAX_VALUES = 50000
};

typedef enum {
    NODE_NULL,
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP
} node_kind_t;

typedef struct node {
    node_kind_t kind;
    int line; /* of its key, if it has one */
    struct node *parent;
    const char *key; /* if its parent is a map */
    const char *text;
    bool quoted; /* it is text, whatever it looks like */
    struct node **children;
    size_t count;
    size_t descendant_count; /* kept only in the root */
} node_t;

/* An empty document has no root. */
MUST_CHECK Problem *document_parse(arena_t *arena, ProtobufCBinaryData file, node_t **root);
/* 400 `invalid_workflow_file`. */
Problem *document_problem(arena_t *arena, int line, const char *format, ...) PRINTF_LIKE(3);

/* NULL if `map` is NULL or lacks the key, or if the value is null. */
const node_t *node_member(const node_t *map, const char *key);
/* Such as `workflows[0].steps[2].name`. */
const char *node_path(arena_t *arena, const node_t *node);
/* A new reference. */
json_t *node_to_json(const node_t *node);

/* For the two parsers. */
MUST_CHECK Problem *document_parse_yaml(arena_t *arena, ProtobufCBinaryData file, node_t **root);
/* Makes `node` the last child of `parent`, unless that repeats a key or exceeds a limit. */
MUST_CHECK Problem *node_attach(arena_t *arena, node_t *parent, node_t *node);

const char *document_write_yaml(arena_t *arena, json_t *value);
