#include "services/workflow-engine/credentials.h"

#include "common/api/git_names.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/github/credential_file.h"

static Credential *credential_for(arena_t *arena, const settings_t *settings,
                                  const Repository *repository)
{
    if (!repository || text_empty(repository->credential)) {
        return NULL;
    }
    Credential *credential = credential_read(arena, settings, repository->credential);
    if (text_equal(git_remote(arena, repository->url).scheme, "ssh")) {
        credential->user = "";
        credential->token = "";
    } else {
        credential->ssh_key = "";
        credential->known_hosts = "";
    }
    if (!credential->fault && text_empty(credential->token) && text_empty(credential->ssh_key)) {
        credential->fault = FAILURE_FACTS__CAUSE__CREDENTIAL_UNUSABLE;
    }
    return credential;
}

void credentials_add_to_order(arena_t *arena, const settings_t *settings, Order *order)
{
    const Workbench *workbench =
        order->kind_case == ORDER__KIND_START ? order->start->workbench : NULL;
    for (size_t i = 0; workbench && i < workbench->n_checkouts; i++) {
        CheckoutPlan *plan = workbench->checkouts[i];
        /* A row that has its branch has its checkout, and fetches nothing. */
        if (text_empty(plan->row->branch)) {
            plan->credential = credential_for(arena, settings, plan->repository);
        }
    }
}

static bool reaches_remote(const Query *query, const CheckoutPlan *plan)
{
    if (query->request_case == QUERY__REQUEST_LIST_BRANCHES) {
        return true;
    }
    const char *row_id = query->push_task->task_repository_id;
    return text_empty(row_id) || (plan->row && text_equal(plan->row->id, row_id));
}

const Query *credentials_add_to_query(arena_t *arena, const settings_t *settings,
                                      const Query *query)
{
    if (!query->probe && query->request_case != QUERY__REQUEST_LIST_BRANCHES &&
        query->request_case != QUERY__REQUEST_PUSH_TASK) {
        return query;
    }
    Query *copy = proto_copy(arena, query);
    if (copy->probe) {
        copy->probe->credential = credential_for(arena, settings, copy->probe->repository);
        return copy;
    }
    for (size_t i = 0; copy->workbench && i < copy->workbench->n_checkouts; i++) {
        CheckoutPlan *plan = copy->workbench->checkouts[i];
        if (reaches_remote(copy, plan)) {
            plan->credential = credential_for(arena, settings, plan->repository);
        }
    }
    return copy;
}
