/* Calls the operations of the API by name, and waits for their replies. */
#pragma once

#include "common/base/problem.h"
#include "proto/api.pb-c.h"

#include <stdbool.h>

typedef struct client client_t;

/* `url` is http://HOST:PORT. Both are copied. */
client_t *client_new(const char *url, const char *token);
void client_destroy(client_t **client);

typedef struct {
    const char *operation;
    /* Its empty, zero and false fields are not sent, unless `given` names them. */
    void *request;
    const char **given;
    size_t given_count;

    void *result;
    const char *json; /* the reply as it came */
} call_t;

/* Returns the API's problem, or one with the code `unreachable`. A read, or a request with an
 * `external_id`, is repeated for a while if an instance that was there has gone away. Any request
 * is repeated for a while after a 429, at the pace that its Retry-After asks for. */
MUST_CHECK Problem *client_send(client_t *client, arena_t *arena, call_t *call);
/* The same, in short. `result` is the address of a pointer to the result's type, or NULL:
 *     Task *task = NULL;
 *     Problem *problem = client_call(client, arena, "get_task", request, &task); */
MUST_CHECK Problem *client_call(client_t *client, arena_t *arena, const char *operation,
                                void *request, void *result);
/* For a list: follows its cursors and joins the pages, up to the request's `limit` if it has one.
 */
MUST_CHECK Problem *client_list(client_t *client, arena_t *arena, call_t *call);

typedef struct {
    const char *path;     /* outside the API */
    const char **headers; /* each is "Name: value" */
    size_t header_count;
    ProtobufCBinaryData body;

    const char *reply; /* its body, whatever its status */
} post_t;

/* Sends it again only after a 429. A reply that is no success gives a problem. */
MUST_CHECK Problem *client_post(client_t *client, arena_t *arena, post_t *post);

/* The address is a loopback one, so paths mean the same to the instance as they do here. */
bool client_is_local(const client_t *client);
/* The instance could not be reached, or could not serve just then. */
bool client_problem_is_passing(const Problem *problem);
