/* Host names as numeric addresses, without ever waiting: look-ups run on threads of their own.
 * ZeroMQ would resolve a name on the one thread that carries every connection. */
#pragma once

#include "common/base/arena.h"

#include <event2/event.h>

typedef struct resolver resolver_t;

resolver_t *resolver_new(struct event_base *loop);
void resolver_destroy(resolver_t **resolver);

/* The numeric HOST:PORT addresses that are known now for these, without repeats. Each name is
 * looked up again every few seconds, keeps its addresses if that fails, and is forgotten once a
 * call leaves it out. */
const char **resolver_addresses(resolver_t *resolver, arena_t *arena, const char *const *names,
                                size_t name_count, size_t *count);
