#include "services/launcher/git/queries.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/git/branches.h"
#include "services/launcher/git/bundles.h"
#include "services/launcher/git/changes.h"
#include "services/launcher/git/commit.h"
#include "services/launcher/git/push.h"
#include "services/launcher/git/synthetic.h"

static Problem *serve(job_t *job, const Query *query, void **result)
{
    switch (query->request_case) {
    case QUERY__REQUEST_GET_TASK_BUNDLE:
        *result = PROTO_NEW(job->arena, bundle_piece);
        return bundles_answer(job, query->get_task_bundle, *result);
    case QUERY__REQUEST_LIST_BRANCHES:
        *result = PROTO_NEW(job->arena, branch_list);
        return branches_answer(job, query->list_branches, *result);
    case QUERY__REQUEST_GET_TASK_CHANGES:
        *result = PROTO_NEW(job->arena, task_changes);
        changes_answer(job, *result);
        return NULL;
    case QUERY__REQUEST_GET_TASK_DIFF:
        *result = PROTO_NEW(job->arena, diff);
        return changes_answer_diff(job, query->get_task_diff, *result);
    case QUERY__REQUEST_COMMIT_TASK:
        *result = PROTO_NEW(job->arena, committed);
        return commit_answer(job, query->id, query->commit_task, *result);
    case QUERY__REQUEST_PUSH_TASK:
        *result = PROTO_NEW(job->arena, pushed);
        return push_answer(job, query, *result);
    case QUERY__REQUEST_REMOVE_STORM_FOLDER:
        *result = PROTO_NEW(job->arena, empty);
        return synthetic_remove_storm(job, query->remove_storm_folder->id);
    default:
        return problem_new(job->arena, 501, "not_implemented",
                           "the launcher does not know this request");
    }
}

typedef struct {
    const Query *query;
    Answer *answer;
    answered_fn *done;
    void *context;
} inquiry_t;

static void query_steps(job_t *job)
{
    const inquiry_t *inquiry = job->request;
    Answer *answer = inquiry->answer;
    void *result = NULL;
    answer->problem = serve(job, inquiry->query, &result);
    if (!answer->problem && job_ok(job)) {
        answer->result = proto_pack(job->arena, result);
    }
}

static void on_query_finished(job_t *job)
{
    const inquiry_t *inquiry = job->request;
    if (job->abandoned) {
        inquiry->answer->problem =
            problem_new(job->arena, 503, "checkout_busy", "the task's checkouts are busy");
    } else if (job->failure && !inquiry->answer->problem) {
        inquiry->answer->problem =
            problem_new(job->arena, 500, "git_failed",
                        "git failed in the checkout; the launcher's log says why, under %s",
                        job->failure->error_stamp);
    }
    inquiry->done(inquiry->context, inquiry->answer);
}

void queries_start(yard_t *yard, const Query *query, answered_fn *done, void *context)
{
    /* A question about no task waits for no other job. */
    const char *lane = text_or(query->task_id, query->id);
    job_t *job =
        job_start_unless_busy(yard, lane, query->workbench, query_steps, on_query_finished);
    inquiry_t *inquiry = ARENA_NEW(job->arena, inquiry_t);
    *inquiry =
        (inquiry_t){proto_copy(job->arena, query), PROTO_NEW(job->arena, answer), done, context};
    inquiry->answer->query_id = inquiry->query->id;
    inquiry->answer->asker = inquiry->query->asker;
    job->request = inquiry;
}
