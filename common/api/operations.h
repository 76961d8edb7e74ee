/* The one table of operations. REST routing, authorisation, the OpenAPI document and the CLI's
 * client all come from it. */
#pragma once

#include "common/base/arena.h"
#include "proto/api.pb-c.h"
#include "proto/incidents.pb-c.h"
#include "proto/webhooks.pb-c.h"

#include <stdbool.h>

#define API_PREFIX "/api/v1"

typedef enum {
    OPERATION_COMMAND, /* an engine decides: the member of Command that has its name */
    OPERATION_QUERY,   /* a launcher answers: the member of Query that has its name */
    OPERATION_READ,    /* the gateway reads PostgreSQL */
    OPERATION_STREAM,  /* server-sent events */
} operation_kind_t;

typedef struct {
    const char *name;
    const char *method;
    const char *path; /* under API_PREFIX; `{name}` is that field of the request */
    const ProtobufCMessageDescriptor *request;
    const ProtobufCMessageDescriptor *result;
    operation_kind_t kind;
    Token__Role least_role;
    int status; /* of a success; 201 becomes 200 when the object existed already */
    const char *summary;
    const char *required; /* fields that the body must have, separated by spaces; or NULL */
    const char *raw_body; /* the bytes field that is the whole body, instead of JSON; or NULL */
    bool for_agents;      /* an agent may use it, on its own task or that task's workflow */
} operation_t;

extern const operation_t OPERATIONS[];
extern const size_t OPERATION_COUNT;

typedef enum {
    FIELD_IN_PATH,
    FIELD_IN_QUERY,
    FIELD_IN_BODY,
    FIELD_UNUSED, /* the `id` of an object that is yet to be made */
} field_place_t;

/* NULL if there is none. */
const operation_t *operation_named(const char *name);
bool operation_has_body(const operation_t *operation);
/* Its reply is the file itself, instead of JSON. */
bool operation_gives_file(const operation_t *operation);
/* Where a field of the operation's request travels in HTTP. */
field_place_t operation_field_place(const operation_t *operation, const char *field);
bool operation_requires(const operation_t *operation, const char *field);
bool operation_allows(const operation_t *operation, Token__Role role);

/* Such a role's token is bound to no workspace. */
bool role_reaches_all_workspaces(Token__Role role);
