#include "tests/unit/configuration/world.h"

#include "tests/unit/unit.h"

#include "common/api/token_secret.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"

#include <string.h>

world_t *world_new(arena_t *arena)
{
    world_t *world = ARENA_NEW(arena, world_t);
    world->arena = arena;
    world->catalog = PROTO_NEW(arena, catalog);
    world->basis = (change_basis_t){.catalog = world->catalog, .now_us = 1};
    world->actor = PROTO_NEW(arena, actor);
    world->actor->role = TOKEN__ROLE__OPERATOR;
    assert_done(world, "create_workspace", "{'name': 'default'}");
    return world;
}

Command *world_command(world_t *world, const char *operation, const char *request)
{
    arena_t *arena = world->arena;
    char *text = arena_text(arena, request);
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    json_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);

    Command *command = PROTO_NEW(arena, command);
    command->id = id_new(arena);
    command->actor = world->actor;
    command->token_secret = token_secret_new(arena);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&command__descriptor, operation);
    assert_null(transcode_read_field(arena, json, TRANSCODE_STRICT, command, field));
    proto_field_select(command, field);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        PROTO_PUSH(arena, command, given, arena_text(arena, json_object_iter_key(at)));
    }
    json_decref(json);
    return command;
}

static void apply_to_list(arena_t *arena, const catalog_write_t *write, void ***items,
                          size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (!text_equal(proto_text((*items)[i], "id"), proto_text(write->row, "id"))) {
            (*items)[kept++] = (*items)[i];
        } else if (write->verb == WRITE_UPDATE) {
            (*items)[kept++] = proto_copy(arena, write->row);
        }
    }
    assert_int_equal(kept, *count - (write->verb == WRITE_DELETE));
    *count = kept;
    if (write->verb == WRITE_INSERT) {
        ARENA_PUSH(arena, *items, *count, proto_copy(arena, write->row));
    }
}

static void apply(world_t *world, const catalog_write_t *write)
{
    if (write->row->descriptor == &token__descriptor) {
        apply_to_list(world->arena, write, (void ***)&world->basis.tokens,
                      &world->basis.token_count);
    }
    for (size_t i = 0; i < catalog__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *list = &catalog__descriptor.fields[i];
        if (list->descriptor == write->row->descriptor) {
            apply_to_list(world->arena, write, proto_field(world->catalog, list),
                          proto_field_count(world->catalog, list));
        }
    }
}

const catalog_change_t *world_submit(world_t *world, const Command *command)
{
    world->basis.now_us++;
    const Catalog *before = proto_copy(world->arena, world->catalog);
    const catalog_change_t *change = catalog_decide(world->arena, &world->basis, command);
    assert_true(proto_equal(before, world->catalog));
    for (size_t i = 0; i < change->write_count; i++) {
        apply(world, &change->writes[i]);
    }
    return change;
}

const void *assert_done(world_t *world, const char *operation, const char *request)
{
    const catalog_change_t *change = world_submit(world, world_command(world, operation, request));
    if (change->problem) {
        fail_msg("%s %s: %s", operation, request, change->problem->detail);
    }
    return change->result;
}

const Problem *assert_refused(world_t *world, const char *operation, const char *request,
                              const char *code, const char *field)
{
    const catalog_change_t *change = world_submit(world, world_command(world, operation, request));
    if (!change->problem) {
        fail_msg("%s %s was accepted", operation, request);
        return NULL;
    }
    assert_string_equal(change->problem->code, code);
    assert_string_equal(change->problem->field, field);
    assert_int_equal(change->write_count, 0);
    return change->problem;
}
