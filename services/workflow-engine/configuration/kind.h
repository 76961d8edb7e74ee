/* What differs between the kinds of object in the catalog. objects.c does the rest for all of
 * them: finding an object, copying the given fields, checking its name, and answering a repeat.
 *
 * A new kind needs a file with its object_kind_t, its operations in change.c and its table in
 * change_store.c. */
#pragma once

#include "services/workflow-engine/configuration/change.h"

#include <stdbool.h>

/* A decision in the making. */
typedef struct {
    arena_t *arena;
    const change_basis_t *basis;
    const Command *command;
    catalog_change_t *change;
    uint64_t seed;
} edit_t;

void edit_write(edit_t *edit, write_verb_t verb, const void *row);
const char *edit_new_id(edit_t *edit);
/* The change is refused with `if_in_use` should tasks use the object. */
void edit_require_unused(edit_t *edit, const void *object, Problem *if_in_use);
/* A request's `id` and `workspace_id` say where an object is. Its other fields are the object's. */
void edit_copy_fields(const edit_t *edit, void *object, const void *request, bool only_given);

typedef struct {
    void *const *items;
    size_t count;
} object_list_t;

/* An object has an `id`, a `name`, a `created_at` and, if it is in one, a `workspace_id`. */
typedef struct {
    const char *noun;
    const ProtobufCMessageDescriptor *type;
    bool names_may_repeat;
    /* Says how to free an object that tasks use. Absent if they never do. */
    const char *in_use_hint;

    object_list_t (*list)(const change_basis_t *basis);
    /* Fills in defaults, and checks all but the name. `before` is NULL for a new object. */
    Problem *(*complete)(edit_t *edit, void *object, const void *before);

    /* The rest are optional. */
    void (*after_insert)(edit_t *edit, const void *object);
    void (*after_update)(edit_t *edit, const void *object, const void *before);
    Problem *(*before_delete)(edit_t *edit, const void *object);
    /* The object as a reply shows it. */
    const void *(*view)(const edit_t *edit, const void *object);
} object_kind_t;

/* Finds an object in the actor's reach and in the request's workspace. `field` holds its id or
 * name. */
MUST_CHECK Problem *edit_find(const edit_t *edit, const object_kind_t *kind, const void *request,
                              const char *field, const void **found);
MUST_CHECK Problem *edit_find_workspace(const edit_t *edit, const void *request,
                                        const char **workspace_id);

Problem *objects_create(edit_t *edit, const object_kind_t *kind, const void *request);
Problem *objects_update(edit_t *edit, const object_kind_t *kind, const void *request);
Problem *objects_delete(edit_t *edit, const object_kind_t *kind, const void *request);

extern const object_kind_t WORKFLOW_KIND;
extern const object_kind_t WORKSPACE_KIND;
extern const object_kind_t TOKEN_KIND;
extern const object_kind_t REPOSITORY_KIND;
extern const object_kind_t PROFILE_KIND;
extern const object_kind_t PLUGIN_VIEW_KIND;
extern const object_kind_t WEBHOOK_KIND;

Problem *webhooks_rotate_secret(edit_t *edit, const RotateWebhookSecretRequest *request);
