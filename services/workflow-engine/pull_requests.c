#include "services/workflow-engine/pull_requests.h"

#include "common/api/git_names.h"
#include "common/api/pull_request_keys.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/failure.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/github/opening.h"

/* GitHub's own limits. */
enum {
    MAX_TITLE_CHARACTERS = 256,
    MAX_BODY_CHARACTERS = 65536
};

/* A query that waits for GitHub. */
typedef struct {
    arena_t *arena;
    engine_t *engine;
    const char *peer;
    Query *query;
    const CheckoutPlan *checkout; /* that it is about, if it is about one */
} errand_t;

static void on_gate_answer(void *context, const PullRequestLookup *answered)
{
    const engine_t *engine = context;
    batcher_add_pull_requests(engine->batcher, answered);
}

void pull_requests_look_up(engine_t *engine, const PullRequestLookup *question)
{
    github_look_up(engine->github, question, on_gate_answer, engine);
}

static errand_t *errand_new(engine_t *engine, const char *peer, const Query *query)
{
    arena_t *arena = arena_new();
    errand_t *errand = ARENA_NEW(arena, errand_t);
    errand->arena = arena;
    errand->engine = engine;
    errand->peer = arena_text(arena, peer);
    errand->query = proto_copy(arena, query);
    return errand;
}

static void errand_end(errand_t *errand)
{
    arena_t *arena = errand->arena;
    arena_destroy(&arena);
}

static void answer(errand_t *errand, const Problem *problem, const void *result)
{
    Answer message = ANSWER__INIT;
    message.query_id = errand->query->id;
    message.problem = (Problem *)problem;
    if (result) {
        message.result = proto_pack(errand->arena, result);
    }
    /* An engine that is stopping stays silent, and the gateway asks another. */
    if (errand->engine->commands) {
        bus_send(errand->engine->commands, errand->peer, &message);
    }
    errand_end(errand);
}

/* An empty id names the only one. */
static const CheckoutPlan *find_checkout(const Workbench *workbench, const char *row_id)
{
    for (size_t i = 0; i < workbench->n_checkouts; i++) {
        if (text_equal(workbench->checkouts[i]->row->id, row_id)) {
            return workbench->checkouts[i];
        }
    }
    return text_empty(row_id) && workbench->n_checkouts == 1 ? workbench->checkouts[0] : NULL;
}

static void answer_fault(errand_t *errand, const FailureFacts *fault)
{
    const CheckoutPlan *checkout =
        errand->checkout ? errand->checkout
                         : find_checkout(errand->query->workbench, fault->task_repository_id);
    failure_context_t context = {.repository_name = checkout ? checkout->repository->name : ""};
    const Failure *words = failure_describe(errand->arena, fault, &context);
    const char *code = arena_printf(errand->arena, "github_%s", words->cause);
    Problem *problem = problem_new(errand->arena, 502, code, "%s", words->message);
    answer(errand, problem_with_hint(problem, words->hint), NULL);
}

static void on_listed(void *context, const PullRequestLookup *lookup)
{
    if (lookup->fault) {
        answer_fault(context, lookup->fault);
        return;
    }
    PullRequestList list = PULL_REQUEST_LIST__INIT;
    list.pull_requests = lookup->pull_requests;
    list.n_pull_requests = lookup->n_pull_requests;
    answer(context, NULL, &list);
}

static void look_up(errand_t *errand, github_lookup_fn *done)
{
    const Workbench *workbench = errand->query->workbench;
    PullRequestLookup *question = PROTO_NEW(errand->arena, pull_request_lookup);
    for (size_t i = 0; i < workbench->n_checkouts; i++) {
        const CheckoutPlan *checkout = workbench->checkouts[i];
        PullRequestKey *key = pull_request_key(errand->arena, checkout->row, checkout->repository);
        if (key && (!errand->checkout || errand->checkout == checkout)) {
            PROTO_PUSH(errand->arena, question, keys, key);
        }
    }
    if (question->n_keys) {
        github_look_up(errand->engine->github, question, done, errand);
    } else {
        done(errand, question);
    }
}

static void on_opened(void *context, const opening_result_t *result)
{
    errand_t *errand = context;
    if (result->fault) {
        answer_fault(errand, result->fault);
        return;
    }
    if (result->refusal) {
        answer(errand, result->refusal, NULL);
        return;
    }
    /* The reply to this command, which follows its commit, is what answers the query. */
    LinkPullRequest link = LINK_PULL_REQUEST__INIT;
    link.task_id = errand->query->task_id;
    link.opened = (OpenedPullRequest *)result->opened;
    Command command = COMMAND__INIT;
    command.id = errand->query->id;
    command.actor = errand->query->actor;
    command.repeated = true;
    proto_oneof_set(&command, &link);
    batcher_add_command(errand->engine->batcher, errand->peer, &command);
    errand_end(errand);
}

static size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++) {
        count += ((unsigned char)*text & 0xC0) != 0x80;
    }
    return count;
}

static Problem *check_texts(arena_t *arena, const OpenPullRequestRequest *request)
{
    if (character_count(request->title) > MAX_TITLE_CHARACTERS ||
        text_has_control(request->title)) {
        return problem_invalid(arena, "title", "a title is one line of at most %d characters",
                               MAX_TITLE_CHARACTERS);
    }
    if (character_count(request->body) > MAX_BODY_CHARACTERS) {
        return problem_invalid(arena, "body", "a body has at most %d characters",
                               MAX_BODY_CHARACTERS);
    }
    return NULL;
}

static Problem *check_checkout(const errand_t *errand, const char *row_id)
{
    arena_t *arena = errand->arena;
    const CheckoutPlan *checkout = errand->checkout;
    if (!checkout && !text_empty(row_id)) {
        return problem_not_found(arena, "task_repository_id", "repository row", row_id);
    }
    if (!checkout) {
        return problem_invalid(arena, "task_repository_id", "the task has %s",
                               errand->query->workbench->n_checkouts
                                   ? "several repositories, so one must be named"
                                   : "no repository");
    }
    if (text_empty(checkout->repository->github)) {
        return problem_with_hint(
            problem_new(arena, 409, "not_on_github", "the repository is not known to be on GitHub"),
            "If it is there, give its owner/name with `slipway repo update --github`.");
    }
    if (!checkout->row->pr_number && text_empty(checkout->row->branch)) {
        return problem_new(arena, 409, "no_checkout",
                           "the task has no branch, because it has never started");
    }
    return NULL;
}

static void open_pull_request(errand_t *errand)
{
    arena_t *arena = errand->arena;
    const Workbench *workbench = errand->query->workbench;
    OpenPullRequestRequest *request = errand->query->open_pull_request;
    errand->checkout = find_checkout(workbench, request->task_repository_id);
    request->title = text_trim(arena, request->title);
    Problem *problem = check_texts(arena, request);
    problem = problem ? problem : check_checkout(errand, request->task_repository_id);
    if (problem) {
        answer(errand, problem, NULL);
        return;
    }
    const TaskRepository *row = errand->checkout->row;
    const char *task_title = text_cut(arena, workbench->title, MAX_TITLE_CHARACTERS);
    request->title = text_or(request->title, text_or(task_title, row->branch));
    /* A local clone's base may be "origin/main", which GitHub knows as "main". */
    github_open(errand->engine->github, pull_request_key(arena, row, errand->checkout->repository),
                git_plain_branch(row->base_branch), request, on_opened, errand);
}

static void on_head_found(void *context, const PullRequestLookup *lookup)
{
    errand_t *errand = context;
    if (lookup->fault) {
        answer_fault(errand, lookup->fault);
        return;
    }
    errand->query->pull_request = lookup->n_pull_requests ? lookup->pull_requests[0] : NULL;
    engine_relay_query(errand->engine, errand->peer, errand->query);
    errand_end(errand);
}

/* NULL unless the query needs a row's pull request, and that row has a number. */
static const CheckoutPlan *numbered_checkout(const Query *query)
{
    const void *request = query->needs_pull_request ? proto_oneof_message(query) : NULL;
    const CheckoutPlan *checkout =
        request ? find_checkout(query->workbench, proto_text(request, "task_repository_id")) : NULL;
    return checkout && checkout->row->pr_number ? checkout : NULL;
}

bool pull_requests_take_query(engine_t *engine, const char *peer, const Query *query)
{
    if (!query->workbench || !query->actor) {
        return false;
    }
    if (query->request_case == QUERY__REQUEST_LIST_PULL_REQUESTS) {
        look_up(errand_new(engine, peer, query), on_listed);
    } else if (query->request_case == QUERY__REQUEST_OPEN_PULL_REQUEST) {
        open_pull_request(errand_new(engine, peer, query));
    } else if (numbered_checkout(query)) {
        errand_t *errand = errand_new(engine, peer, query);
        errand->checkout = numbered_checkout(errand->query);
        look_up(errand, on_head_found);
    } else {
        return false;
    }
    return true;
}
