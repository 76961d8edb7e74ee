/* Takes typed values from a document's nodes. The first problem is kept and reading goes on, so
 * callers check once. A NULL node is an absent value, and gives zero or "". */
#pragma once

#include "common/workflow-file/document.h"

typedef struct {
    const void *address;
    const node_t *node;
} origin_t;

typedef struct {
    arena_t *arena;
    Problem *problem;
    /* Where each value came from, for the faults that only validation finds. */
    origin_t *origins;
    size_t origin_count;
} reading_t;

typedef struct {
    const char *const *names;
    size_t count;
} names_t;

#define NAMES(array) ((names_t){array, COUNT_OF(array)})
#define NAMES_OF(...) NAMES(((const char *const[]){__VA_ARGS__}))

/* `hint` may be NULL. */
void reading_refuse(reading_t *reading, const node_t *node, const char *hint, const char *format,
                    ...) PRINTF_LIKE(4);
void reading_remember(reading_t *reading, const void *address, const node_t *node);
/* The node that was remembered for the address, or else `fallback`. */
const node_t *reading_origin(const reading_t *reading, const void *address, const node_t *fallback);

/* Each gives the node if it is of that kind, and otherwise NULL. */
const node_t *read_kind(reading_t *reading, const node_t *node, node_kind_t kind);
/* A mapping whose keys, each a `noun`, are all among the known ones. */
const node_t *read_map(reading_t *reading, const node_t *node, const char *noun, names_t known);
/* A member that the mapping must have. */
const node_t *read_required(reading_t *reading, const node_t *map, const char *key);

void read_text(reading_t *reading, const node_t *node, const char **text);
void read_integer(reading_t *reading, const node_t *node, int32_t *number);
bool read_flag(reading_t *reading, const node_t *node);
/* One of the known names, or "". */
const char *read_name(reading_t *reading, const node_t *node, const char *noun, names_t known);
/* The name of the step whose position the node gives. */
void read_step_position(reading_t *reading, const node_t *node, const Workflow *workflow,
                        const char **step_name);

/* Fills the step's triggers, and adds those that will not run to `inert_events`. */
void read_events(reading_t *reading, const node_t *node, const Workflow *workflow, Step *step,
                 json_t *inert_events);
