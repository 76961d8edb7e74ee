/* Puts permission requests to the user one at a time, and sends the answers from standard input. */
#pragma once

#include "services/cli/client/client.h"
#include "services/cli/run/narrator.h"

enum {
    MAX_ANSWER_BYTES = 256
};

/* Set the first two. */
typedef struct {
    arena_t *arena;
    client_t *client;

    const Message **requests;
    size_t request_count;
    size_t next_request;
    const Message *question; /* the request whose answer we wait for */
    char answer[MAX_ANSWER_BYTES];
    size_t answer_size;
    bool input_ended;
} asker_t;

/* The caller keeps the request's status up to date. */
void asker_add(asker_t *asker, const Message *request);
/* Call it when a status may have changed. */
void asker_forget_if_settled(asker_t *asker, arena_t *scratch);
/* Takes an answer if one has come, and asks the next question. It never waits for input. */
void asker_advance(asker_t *asker, arena_t *scratch, narrator_t *narrator);
/* The descriptor on which an answer is awaited, or -1. */
int asker_descriptor(const asker_t *asker);
void asker_drop_question(asker_t *asker);
