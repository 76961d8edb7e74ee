/* Decides what a command does to the catalog. No I/O, no clock and no randomness. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

#define DEFAULT_WORKSPACE_NAME "default"

/* All that a decision may depend on, besides its command. */
typedef struct {
    const Catalog *catalog;
    /* Those whose id or name the command gives. Tokens are too many to keep in the catalog. */
    Token **tokens;
    size_t token_count;
    int64_t now_us;
    uint64_t seed;
} change_basis_t;

typedef enum {
    WRITE_INSERT,
    WRITE_UPDATE,
    WRITE_DELETE
} write_verb_t;

typedef struct {
    write_verb_t verb;
    const ProtobufCMessage *row;
} catalog_write_t;

/* Either a problem and no writes, or a result and the writes that make it true, in order. */
typedef struct {
    Problem *problem;
    const ProtobufCMessage *result;
    catalog_write_t *writes;
    size_t write_count;
    /* What a deletion removes, and the answer instead should tasks turn out to use it. */
    const ProtobufCMessage *removed;
    Problem *if_in_use;
} catalog_change_t;

/* The change shares memory with its arguments, and alters neither. */
catalog_change_t *catalog_decide(arena_t *arena, const change_basis_t *basis,
                                 const Command *command);
