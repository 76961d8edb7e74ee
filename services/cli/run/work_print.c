#include "services/cli/run/work_print.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/terminal/output.h"

#include <inttypes.h>

static bool has_checkout(const Task *task)
{
    for (size_t i = 0; i < task->n_repositories; i++) {
        if (!text_empty(task->repositories[i]->branch)) {
            return true;
        }
    }
    return false;
}

const TaskChanges *work_read(invocation_t *invocation, const Task *task)
{
    if (!has_checkout(task)) {
        return NULL;
    }
    TaskRequest *request = PROTO_NEW(invocation->arena, task_request);
    request->task_id = task->id;
    TaskChanges *changes = NULL;
    const Problem *problem =
        client_call(invocation->client, invocation->arena, "get_task_changes", request, &changes);
    return problem ? NULL : changes;
}

static bool has_work(const TaskChanges *changes)
{
    for (size_t i = 0; i < changes->n_checkouts; i++) {
        const CheckoutChanges *checkout = changes->checkouts[i];
        if (checkout->file_count > 0 || checkout->has_uncommitted || checkout->has_unpushed) {
            return true;
        }
    }
    return false;
}

static const char *describe_totals(arena_t *arena, const TaskChanges *changes)
{
    int64_t files = 0;
    int64_t added_lines = 0;
    int64_t removed_lines = 0;
    for (size_t i = 0; i < changes->n_checkouts; i++) {
        files += changes->checkouts[i]->file_count;
        added_lines += changes->checkouts[i]->added_lines;
        removed_lines += changes->checkouts[i]->removed_lines;
    }
    return arena_printf(arena, "%" PRId64 " file%s, +%" PRId64 " -%" PRId64, files,
                        files == 1 ? "" : "s", added_lines, removed_lines);
}

static void print_push_commands(arena_t *arena, FILE *stream, const Task *task,
                                const TaskChanges *changes)
{
    for (size_t i = 0; i < changes->n_checkouts; i++) {
        const CheckoutChanges *checkout = changes->checkouts[i];
        if (!checkout->has_uncommitted && !checkout->has_unpushed) {
            continue;
        }
        const char *choice = task->n_repositories > 1
                                 ? arena_printf(arena, " --repo %s", checkout->task_repository_id)
                                 : "";
        output_labelled(arena, stream, "Push:",
                        arena_printf(arena, "slipway task push %s%s%s", task->id, choice,
                                     checkout->has_uncommitted ? " --commit \"…\"" : ""));
    }
}

void work_print(arena_t *arena, FILE *stream, const Task *task, const TaskChanges *changes)
{
    if (!has_checkout(task)) {
        return;
    }
    for (size_t i = 0; i < task->n_repositories; i++) {
        if (!text_empty(task->repositories[i]->branch)) {
            output_labelled(arena, stream, "Branch:", task->repositories[i]->branch);
        }
    }
    if (changes && !has_work(changes)) {
        output_labelled(arena, stream, "Changed:", "nothing");
        return;
    }
    if (changes) {
        output_labelled(arena, stream, "Changed:", describe_totals(arena, changes));
    }
    output_labelled(arena, stream,
                    "Review:", arena_printf(arena, "slipway task diff %s", task->id));
    if (changes) {
        print_push_commands(arena, stream, task, changes);
    }
    output_labelled(arena, stream,
                    "Get it:", arena_printf(arena, "slipway task pull %s", task->id));
}
