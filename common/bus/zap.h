/* Answers ZeroMQ's question, after each CURVE handshake, of who has connected. A process has one.
 */
#pragma once

#include "common/bus/keys.h"

#include <event2/event.h>

/* The user of a connection made with the services' key. Any other's is its key, in hexadecimal. */
#define ZAP_USER_SERVICE "service"

typedef struct zap zap_t;

/* Without `admits_others`, it refuses every key but the services'. */
zap_t *zap_new(struct event_base *loop, const bus_key_t *service_key, bool admits_others);
void zap_destroy(zap_t **zap);
