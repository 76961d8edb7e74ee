/* TCP addresses, as HOST:PORT. */
#pragma once

#include "common/base/arena.h"

#include <netdb.h>
#include <stdbool.h>

typedef struct {
    const char *host; /* an IPv6 address has no brackets */
    int port;
} host_port_t;

/* With a `default_port` above zero, the text may be a host alone. */
MUST_CHECK bool host_port_parse(arena_t *arena, const char *text, int default_port,
                                host_port_t *address);
/* The same without a default, and the port may be 0, for any that is free. */
MUST_CHECK bool host_port_parse_listener(arena_t *arena, const char *text, host_port_t *address);
const char *host_port_format(arena_t *arena, host_port_t address);

/* The numeric HOST:PORT of each of its addresses, or none. It may wait for DNS unless
 * `numeric_only`. Any thread may call it with an arena of its own. */
const char **host_port_resolve(arena_t *arena, host_port_t address, bool numeric_only,
                               size_t *count);
/* The host by which other machines reach one who listens on `host`. For 0.0.0.0 and ::, that is
 * the address of the interface with the default route, or else of any but the loopback. */
const char *host_reachable(arena_t *arena, const char *host);
/* Judged by its text alone, as a URL has it: an IPv6 address has its brackets. */
bool host_is_loopback(const char *host);
