/* A model gateway: it sends a Command until an engine replies, and reads tasks as the real one
 * does. */
#pragma once

#include "tests/simulation/simulation.h"

/* `reply` is NULL if the gateway gave up. */
typedef void replied_fn(void *context, const Reply *reply);
/* `task` is NULL if there is none. It is not called if the database is away. */
typedef void read_fn(void *context, const Task *task);

int gateway_main(int argc, char **argv);

/* Each goes through a gateway chosen at random. */
void gateway_ask(Command *command, replied_fn *on_reply, void *context);
void gateway_read(const char *task_id, read_fn *on_read, void *context);
