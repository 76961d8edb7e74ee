/* A launcher's disk and git: its identity, and checkouts that take a while and sometimes fail. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/execution/agent_log.h"
#include "services/launcher/execution/checkout_watch.h"
#include "services/launcher/failure_output.h"
#include "services/launcher/gateway_access.h"
#include "services/launcher/git/workbench.h"
#include "services/launcher/identity.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/platform/events.h"

#include <stdio.h>

struct preparation {
    const Workbench *workbench;
    preparation_handlers_t handlers;
    bool abandoned;
};

typedef struct {
    arranged_fn *done;
    void *context;
} arrangement_t;

identity_t identity_open(UNUSED arena_t *arena, const char *folder)
{
    const machine_t *machine = simulation.node->machine;
    identity_t identity = {.folder = folder, .lock_descriptor = -1};
    snprintf(identity.id, sizeof identity.id, "%s", machine->launcher_id);
    return identity;
}

bool identity_advance(identity_t *identity)
{
    identity->incarnation = ++simulation.node->machine->incarnation;
    return true;
}

static void finish_preparing(void *context)
{
    const preparation_t *preparation = context;
    if (preparation->abandoned) {
        return;
    }
    prepared_t prepared = {.folder = "/nonexistent"};
    for (size_t i = 0; i < preparation->workbench->n_checkouts; i++) {
        TaskRepository *row = preparation->workbench->checkouts[i]->row;
        if (mishap(15)) {
            prepared.failure = PROTO_NEW(simulation.arena, failure_facts);
            prepared.failure->cause = FAILURE_FACTS__CAUSE__BRANCH_NOT_FOUND;
            prepared.failure->stage = FAILURE_FACTS__STAGE__RESOLVE;
            prepared.failure->task_repository_id = row->id;
            prepared.failure->error_stamp = id_new(simulation.arena);
        } else if (text_empty(row->branch)) {
            row->base_branch = "main";
            row->branch = "slipway/work";
            ARENA_PUSH(simulation.arena, prepared.new_rows, prepared.new_row_count, row);
        }
    }
    preparation->handlers.on_prepared(preparation->handlers.context, &prepared);
}

preparation_t *workbench_prepare(UNUSED workbenches_t *workbenches, UNUSED const char *task_id,
                                 const Workbench *workbench, UNUSED private_folder_t *claim,
                                 preparation_handlers_t handlers)
{
    preparation_t *preparation = ARENA_NEW(simulation.arena, preparation_t);
    preparation->workbench = proto_copy(simulation.arena, workbench);
    preparation->handlers = handlers;
    event_after(simulation.node, between(1, MS(mishap(10) ? 2500 : 30)), finish_preparing,
                preparation);
    return preparation;
}

private_folder_t *workbench_claim(UNUSED workbenches_t *workbenches, UNUSED arena_t *arena,
                                  UNUSED const char *task_id, UNUSED const Workbench *workbench)
{
    return NULL;
}

void workbench_release(UNUSED workbenches_t *workbenches, UNUSED private_folder_t **claim,
                       UNUSED bool ran_tools)
{
}

void preparation_abandon(preparation_t **preparation)
{
    (*preparation)->abandoned = true;
    *preparation = NULL;
}

static void finish_arranging(void *context)
{
    const arrangement_t *arrangement = context;
    arrangement->done(arrangement->context, !mishap(10));
}

void workbench_arrange(UNUSED workbenches_t *workbenches, const char *task_id,
                       const Order__Arrange *arrange, arranged_fn *done, void *context)
{
    if (arrange->shelved) {
        checker_note_shelving(task_id);
    }
    arrangement_t *arrangement = ARENA_NEW(simulation.arena, arrangement_t);
    *arrangement = (arrangement_t){done, context};
    event_after(simulation.node, between(1, MS(100)), finish_arranging, arrangement);
}

workbenches_t *workbenches_new(UNUSED const service_t *service, UNUSED guardian_t *guardian)
{
    return NULL;
}

void workbenches_destroy(UNUSED workbenches_t **workbenches)
{
}

checkout_watch_t checkout_watch_begin(UNUSED arena_t *arena, UNUSED const char *folder,
                                      UNUSED size_t checkout_count)
{
    return (checkout_watch_t){0};
}

void failure_output_keep(UNUSED const service_t *service, UNUSED const FailureFacts *facts,
                         UNUSED log_subject_t subject, UNUSED const char *const *lines,
                         UNUSED size_t count)
{
}

void failure_output_prune(UNUSED const service_t *service, UNUSED int64_t now_us)
{
}

const char *gateway_access_find_cli(UNUSED arena_t *arena)
{
    return "/nonexistent/slipway";
}

void gateway_access_prepare(UNUSED arena_t *arena, UNUSED settings_t *settings,
                            UNUSED environment_t *environment)
{
}
