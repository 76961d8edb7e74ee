/* Where the gateways or the engines listen: on consecutive ports of one host. Replicas count from 0
 * here. */
#pragma once

#include "common/base/problem.h"
#include "common/base/settings.h"

#include <stdbool.h>

typedef struct {
    const char *host; /* an IPv6 address has no brackets */
    int first_port;
    int count;
    const char *flag; /* that gave it, without its dashes */
} address_t;

MUST_CHECK Problem *address_parse(arena_t *arena, const char *listen, int count,
                                  address_t *address);
/* From --bus-listen and --bus-advertise, which may be empty. */
MUST_CHECK Problem *address_parse_bus(arena_t *arena, const settings_t *settings, address_t *bus,
                                      address_t *advertised);
/* Refuses if a replica could not listen. A busy port gets `patience_ms` to become free. */
MUST_CHECK Problem *address_check_free(arena_t *arena, const address_t *address, int patience_ms);

/* HOST:PORT, as a gateway takes it. */
const char *address_listen(arena_t *arena, const address_t *address, int replica);
/* What a client on this machine calls. */
const char *address_url(arena_t *arena, const address_t *address, int replica);
