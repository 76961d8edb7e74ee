/* JSON Schemas from descriptors, for the JSON that the transcoder reads and writes.
 * Each function returns a new reference, and adds the messages that it refers to to `components`.
 * If that is NULL they are written out in place, so that the schema stands alone. */
#pragma once

#include "common/api/operations.h"

#include <jansson.h>

json_t *schema_reference(json_t *components, const ProtobufCMessageDescriptor *type);
json_t *schema_of_field(json_t *components, const ProtobufCMessageDescriptor *type,
                        const ProtobufCFieldDescriptor *field);
/* The fields of the operation's request that travel in its body. */
json_t *schema_of_body(json_t *components, const operation_t *operation);
