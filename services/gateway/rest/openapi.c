#include "services/gateway/rest/openapi.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/rest/schema.h"

#include <ctype.h>
#include <string.h>

static json_t *content(const char *media_type, json_t *schema)
{
    return json_pack("{s:{s:o}}", media_type, "schema", schema);
}

static json_t *response(const char *description, const char *media_type, json_t *schema)
{
    return json_pack("{s:s, s:o}", "description", description, "content",
                     content(media_type, schema));
}

static json_t *file_content(void)
{
    return json_pack("{s:{}, s:{}}", "application/yaml", "application/json");
}

static json_t *parameters_of(json_t *components, const operation_t *operation)
{
    json_t *parameters = json_array();
    for (size_t i = 0; i < operation->request->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &operation->request->fields[i];
        field_place_t place = operation_field_place(operation, field->name);
        if (place == FIELD_IN_PATH || place == FIELD_IN_QUERY) {
            bool in_path = place == FIELD_IN_PATH;
            json_array_append_new(
                parameters,
                json_pack("{s:s, s:s, s:b, s:o}", "name", field->name, "in",
                          in_path ? "path" : "query", in_path ? "required" : "allowEmptyValue",
                          true, "schema", schema_of_field(components, operation->request, field)));
        }
    }
    return parameters;
}

static json_t *success_of(json_t *components, const operation_t *operation, const char *description)
{
    if (operation->kind == OPERATION_STREAM) {
        return response("Events named task, message, deleted and reset. The data of a task event "
                        "is a Task, and that of a message event is a Message.",
                        "text/event-stream", json_pack("{s:s}", "type", "string"));
    }
    if (operation_gives_file(operation)) {
        return json_pack("{s:s, s:o}", "description", "The file", "content", file_content());
    }
    return response(description, "application/json",
                    schema_reference(components, operation->result));
}

static json_t *responses_of(arena_t *arena, json_t *components, const operation_t *operation)
{
    json_t *responses = json_object();
    json_object_set_new(responses, arena_printf(arena, "%d", operation->status),
                        success_of(components, operation, "Success"));
    if (protobuf_c_message_descriptor_get_field_by_name(operation->request, "external_id")) {
        json_object_set_new(responses, "200",
                            success_of(components, operation,
                                       "The external_id is known: this is the first result"));
    }
    json_object_set_new(responses, "default",
                        response("The request was refused", "application/problem+json",
                                 schema_reference(components, &problem__descriptor)));
    return responses;
}

static json_t *describe(arena_t *arena, json_t *components, const operation_t *operation)
{
    const char *collection = operation->path + 1;
    const char *role = proto_enum_name(arena, &token__role__descriptor, operation->least_role);
    json_t *description =
        json_pack("{s:s, s:s, s:s, s:[s%], s:o, s:o}", "operationId", operation->name, "summary",
                  operation->summary, "description",
                  arena_printf(arena, "Least role: %s.%s", role,
                               operation->for_agents ? " Also an agent, on its own task." : ""),
                  "tags", collection, strcspn(collection, "/"), "parameters",
                  parameters_of(components, operation), "responses",
                  responses_of(arena, components, operation));
    if (operation->raw_body) {
        json_object_set_new(description, "requestBody",
                            json_pack("{s:b, s:o}", "required", true, "content", file_content()));
    } else if (operation_has_body(operation)) {
        json_t *body = content("application/json", schema_of_body(components, operation));
        json_object_set_new(
            description, "requestBody",
            json_pack("{s:b, s:o}", "required", !text_empty(operation->required), "content", body));
    }
    return description;
}

static const char *in_lower_case(arena_t *arena, const char *text)
{
    char *lower = arena_text(arena, text);
    for (char *letter = lower; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return lower;
}

static json_t *paths_of(json_t *components)
{
    arena_t *arena = arena_new();
    json_t *paths = json_object();
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        const operation_t *operation = &OPERATIONS[i];
        const char *path = arena_printf(arena, API_PREFIX "%s", operation->path);
        if (!json_object_get(paths, path)) {
            json_object_set_new(paths, path, json_object());
        }
        json_object_set_new(json_object_get(paths, path), in_lower_case(arena, operation->method),
                            describe(arena, components, operation));
    }
    arena_destroy(&arena);
    return paths;
}

char *openapi_document(void)
{
    json_t *schemas = json_object();
    json_t *paths = paths_of(schemas);
    json_t *info =
        json_pack("{s:s, s:s, s:s}", "title", "Slipway", "version", SLIPWAY_VERSION, "description",
                  "Launches coding agents on tasks that move through workflows. Wherever "
                  "a request has the id of a workspace, workflow, step, repository or "
                  "profile, its name works too.");
    json_t *components = json_pack("{s:o, s:{s:{s:s, s:s}}}", "schemas", schemas, "securitySchemes",
                                   "token", "type", "http", "scheme", "bearer");
    json_t *document =
        json_pack("{s:s, s:o, s:[{s:[]}], s:o, s:o}", "openapi", "3.1.0", "info", info, "security",
                  "token", "paths", paths, "components", components);
    char *text = json_dumps(document, JSON_COMPACT);
    json_decref(document);
    return text;
}
