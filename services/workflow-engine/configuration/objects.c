/* What is the same for every kind of object: finding, creating, updating and deleting one. */
#include "common/base/checks.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/controls.h"
#include "services/workflow-engine/configuration/kind.h"
#include "services/workflow-engine/rules/catalog.h"

#include <string.h>
#include <strings.h>

static void set_text(void *object, const char *name, const char *text)
{
    *(const char **)proto_field_named(object, name) = text;
}

static const void *find_by_id(const edit_t *edit, const object_kind_t *kind, const char *id)
{
    object_list_t list = kind->list(edit->basis);
    for (size_t i = 0; i < list.count; i++) {
        const void *object = list.items[i];
        const char *own_id = proto_text(object, "id");
        if (strcasecmp(own_id, id) == 0) {
            const char *workspace_id = text_or(proto_text(object, "workspace_id"), own_id);
            return actor_reaches_workspace(edit->command->actor, workspace_id) ? object : NULL;
        }
    }
    return NULL;
}

/* Returns how many have the name. Workspaces themselves are in the workspace "". */
static size_t find_by_name(const edit_t *edit, const object_kind_t *kind, const char *workspace_id,
                           const char *name, const void **found)
{
    object_list_t list = kind->list(edit->basis);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (text_equal(proto_text(list.items[i], "name"), name) &&
            text_equal(proto_text(list.items[i], "workspace_id"), workspace_id)) {
            *found = list.items[i];
            count++;
        }
    }
    return count;
}

Problem *edit_find_workspace(const edit_t *edit, const void *request, const char **workspace_id)
{
    const char *reference = proto_text(request, "workspace_id");
    const Workspace *workspace =
        catalog_workspace(edit->basis->catalog, edit->command->actor, reference);
    if (!workspace) {
        return problem_not_found(edit->arena, "workspace_id", "workspace",
                                 text_or(reference, edit->command->actor->workspace_id));
    }
    *workspace_id = workspace->id;
    return NULL;
}

static Problem *requested_workspace(const edit_t *edit, const object_kind_t *kind,
                                    const void *request, const char **workspace_id)
{
    *workspace_id = "";
    bool in_none = kind == &WORKSPACE_KIND || kind == &WEBHOOK_KIND;
    return in_none ? NULL : edit_find_workspace(edit, request, workspace_id);
}

/* Leaves `found` NULL if there is no such object within the actor's reach. */
static Problem *find(const edit_t *edit, const object_kind_t *kind, const void *request,
                     const char *reference, const void **found)
{
    *found = NULL;
    if (id_valid(reference)) {
        *found = find_by_id(edit, kind, reference);
        return NULL;
    }
    const char *workspace_id = NULL;
    Problem *problem = requested_workspace(edit, kind, request, &workspace_id);
    if (problem) {
        return problem;
    }
    const void *named = NULL;
    size_t count = find_by_name(edit, kind, workspace_id, reference, &named);
    if (count > 1) {
        return check_one_match(edit->arena, "id", kind->noun, reference, count);
    }
    *found = named ? find_by_id(edit, kind, proto_text(named, "id")) : NULL;
    return NULL;
}

Problem *edit_find(const edit_t *edit, const object_kind_t *kind, const void *request,
                   const char *field, const void **found)
{
    const char *reference = proto_text(request, field);
    Problem *problem = find(edit, kind, request, reference, found);
    return problem || *found ? problem
                             : problem_not_found(edit->arena, field, kind->noun, reference);
}

void edit_copy_fields(const edit_t *edit, void *object, const void *request, bool only_given)
{
    const ProtobufCMessageDescriptor *request_type =
        ((const ProtobufCMessage *)request)->descriptor;
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)object)->descriptor;
    for (size_t i = 0; i < request_type->n_fields; i++) {
        const ProtobufCFieldDescriptor *from = &request_type->fields[i];
        const ProtobufCFieldDescriptor *to =
            protobuf_c_message_descriptor_get_field_by_name(type, from->name);
        if (!to || text_equal(from->name, "id") || text_equal(from->name, "workspace_id") ||
            (only_given && !command_gave(edit->command, from->name))) {
            continue;
        }
        size_t size = proto_item_size(from);
        if (from->label == PROTOBUF_C_LABEL_REPEATED) {
            *proto_field_count(object, to) = *proto_field_count(request, from);
            size = sizeof(void *);
        }
        memcpy(proto_field(object, to), proto_field(request, from), size);
    }
}

static Problem *complete(edit_t *edit, const object_kind_t *kind, void *object, const void *before)
{
    const char *name = text_trim(edit->arena, proto_text(object, "name"));
    set_text(object, "name", name);
    Problem *problem = check_name(edit->arena, "name", name);
    if (!problem) {
        problem = kind->complete(edit, object, before);
    }
    if (problem || kind->names_may_repeat) {
        return problem;
    }
    const void *namesake = NULL;
    find_by_name(edit, kind, proto_text(object, "workspace_id"), name, &namesake);
    if (namesake && namesake != before) {
        problem = problem_new(edit->arena, 409, "name_taken", "%s \"%s\" already exists",
                              kind->noun, name);
        problem->field = "name";
    }
    return problem;
}

static Problem *answer_with(edit_t *edit, const object_kind_t *kind, const void *object)
{
    edit->change->result = kind->view ? kind->view(edit, object) : object;
    return NULL;
}

Problem *objects_create(edit_t *edit, const object_kind_t *kind, const void *request)
{
    const void *first_result = find_by_id(edit, kind, edit->command->id);
    if (first_result) {
        return answer_with(edit, kind, first_result);
    }
    if (!text_empty(proto_text(request, "id"))) {
        return problem_invalid(edit->arena, "id", "a new %s cannot be given an id", kind->noun);
    }
    const char *workspace_id = NULL;
    Problem *problem = requested_workspace(edit, kind, request, &workspace_id);
    if (problem) {
        return problem;
    }
    void *object = proto_new(edit->arena, kind->type);
    set_text(object, "id", edit->command->id);
    if (*workspace_id) {
        set_text(object, "workspace_id", workspace_id);
    }
    *(int64_t *)proto_field_named(object, "created_at") = edit->basis->now_us;
    edit_copy_fields(edit, object, request, false);
    problem = complete(edit, kind, object, NULL);
    if (problem) {
        return problem;
    }
    edit_write(edit, WRITE_INSERT, object);
    if (kind->after_insert) {
        kind->after_insert(edit, object);
    }
    return answer_with(edit, kind, object);
}

Problem *objects_update(edit_t *edit, const object_kind_t *kind, const void *request)
{
    const char *reference = proto_text(request, "id");
    const void *before = NULL;
    Problem *problem = find(edit, kind, request, reference, &before);
    if (!problem && !before && edit->command->repeated && !id_valid(reference)) {
        /* The first attempt may have renamed it. */
        const void *renamed = NULL;
        const char *new_name = text_trim(edit->arena, proto_text(request, "name"));
        problem = find(edit, kind, request, new_name, &renamed);
        if (renamed) {
            return answer_with(edit, kind, renamed);
        }
    }
    if (problem || !before) {
        return problem ? problem : problem_not_found(edit->arena, "id", kind->noun, reference);
    }
    void *object = proto_copy_shallow(edit->arena, before);
    edit_copy_fields(edit, object, request, true);
    problem = complete(edit, kind, object, before);
    if (problem) {
        return problem;
    }
    if (!proto_equal(object, before)) {
        edit_write(edit, WRITE_UPDATE, object);
        if (kind->after_update) {
            kind->after_update(edit, object, before);
        }
    }
    return answer_with(edit, kind, object);
}

Problem *objects_delete(edit_t *edit, const object_kind_t *kind, const void *request)
{
    const char *reference = proto_text(request, "id");
    const void *object = NULL;
    Problem *problem = find(edit, kind, request, reference, &object);
    edit->change->result = PROTO_NEW(edit->arena, empty);
    if (problem || (!object && edit->command->repeated)) {
        return problem;
    }
    if (!object) {
        return problem_not_found(edit->arena, "id", kind->noun, reference);
    }
    if (kind->in_use_hint) {
        Problem *in_use = problem_new(edit->arena, 409, "in_use", "tasks still use %s \"%s\"",
                                      kind->noun, proto_text(object, "name"));
        in_use->field = "id";
        edit_require_unused(edit, object, problem_with_hint(in_use, kind->in_use_hint));
    }
    problem = kind->before_delete ? kind->before_delete(edit, object) : NULL;
    controls_forget(edit, proto_text(object, "id"));
    edit_write(edit, WRITE_DELETE, object);
    return problem;
}
