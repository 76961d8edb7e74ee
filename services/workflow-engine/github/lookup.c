#include "services/workflow-engine/github/lookup.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/github/addresses.h"
#include "services/workflow-engine/github/replies.h"

#include <string.h>

enum {
    MAX_PAGES = 10,
    MAX_PULL_REQUESTS_PER_KEY = 1000,
};

typedef struct lookup lookup_t;

/* The part of a lookup that is about one key. */
typedef struct {
    lookup_t *lookup;
    const PullRequestKey *key;
    github_t *github;
    PullRequest **pull_requests;
    size_t n_pull_requests;
    FailureFacts *fault;
    int pages;
    bool redirected;
} search_t;

struct lookup {
    arena_t *arena;
    PullRequestLookup *answer;
    search_t *searches;
    size_t unfinished;
    int64_t deadline_ms;
    github_lookup_fn *done;
    void *context;
};

FailureFacts *github_fault(arena_t *arena, FailureFacts__Cause cause)
{
    FailureFacts *fault = PROTO_NEW(arena, failure_facts);
    fault->cause = cause;
    fault->stage = FAILURE_FACTS__STAGE__GITHUB;
    fault->timeout_s = cause == FAILURE_FACTS__CAUSE__TIMEOUT ? GITHUB_LOOKUP_TIMEOUT_S : 0;
    return fault;
}

static int64_t deadline_from_now_ms(void)
{
    return clock_monotonic_ms() + GITHUB_LOOKUP_TIMEOUT_S * INT64_C(1000);
}

static void finish_search(const search_t *finished)
{
    lookup_t *lookup = finished->lookup;
    if (--lookup->unfinished > 0) {
        return;
    }
    arena_t *arena = lookup->arena;
    PullRequestLookup *answer = lookup->answer;
    for (size_t i = 0; i < answer->n_keys; i++) {
        const search_t *search = &lookup->searches[i];
        answer->fault = answer->fault ? answer->fault : search->fault;
        for (size_t j = 0; j < search->n_pull_requests; j++) {
            PROTO_PUSH(arena, answer, pull_requests, search->pull_requests[j]);
        }
    }
    lookup->done(lookup->context, answer);
    arena_destroy(&arena);
}

static void fail_search(search_t *search, FailureFacts__Cause cause)
{
    arena_t *arena = search->lookup->arena;
    search->fault = github_fault(arena, cause);
    search->fault->task_repository_id = search->key->task_repository_id;
    if (search->key->pr_number) {
        search->fault->ref = arena_printf(arena, "#%d", search->key->pr_number);
    }
    finish_search(search);
}

static void on_pull_request(void *context, const github_reply_t *reply)
{
    search_t *search = context;
    arena_t *arena = search->lookup->arena;
    PullRequest *found = pull_request_read(arena, reply->json, search->key->task_repository_id);
    if (reply->failed) {
        fail_search(search, reply->cause);
    } else if (!found || found->pr_number != search->key->pr_number) {
        fail_search(search, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR);
    } else {
        PROTO_PUSH(arena, search, pull_requests, found);
        finish_search(search);
    }
}

/* GitHub ignores a filter that it does not understand, so each item is checked. */
static bool take_page(search_t *search, const json_t *page)
{
    arena_t *arena = search->lookup->arena;
    for (size_t i = 0; i < json_array_size(page); i++) {
        const json_t *item = json_array_get(page, i);
        if (!pull_request_is_of_branch(item, search->key, search->redirected)) {
            continue;
        }
        PullRequest *found = pull_request_read(arena, item, search->key->task_repository_id);
        if (!found || search->n_pull_requests == MAX_PULL_REQUESTS_PER_KEY) {
            return false;
        }
        PROTO_PUSH(arena, search, pull_requests, found);
    }
    return json_is_array(page);
}

static void on_page(void *context, const github_reply_t *reply)
{
    search_t *search = context;
    const lookup_t *lookup = search->lookup;
    search->redirected = search->redirected || reply->redirected;
    search->pages++;
    if (reply->failed) {
        fail_search(search, reply->cause);
    } else if (!take_page(search, reply->json) ||
               (reply->next_page_url && search->pages == MAX_PAGES)) {
        fail_search(search, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR);
    } else if (reply->next_page_url) {
        github_ask(search->github, reply->next_page_url, NULL, lookup->deadline_ms, on_page,
                   search);
    } else {
        finish_search(search);
    }
}

static void begin_search(search_t *search)
{
    const lookup_t *lookup = search->lookup;
    const PullRequestKey *key = search->key;
    arena_t *arena = lookup->arena;
    const char *url = NULL;
    if (key->pr_number) {
        url = github_url(search->github, arena, "/repos/%s/pulls/%d", key->github, key->pr_number);
    } else {
        const char *head = arena_printf(arena, "%.*s:%s", (int)strcspn(key->github, "/"),
                                        key->github, key->branch);
        url = github_url(search->github, arena, "/repos/%s/pulls?head=%s&state=all&per_page=100",
                         key->github, address_escape(arena, head));
    }
    github_ask(search->github, url, NULL, lookup->deadline_ms,
               key->pr_number ? on_pull_request : on_page, search);
}

void github_look_up(github_t *github, const PullRequestLookup *question, github_lookup_fn *done,
                    void *context)
{
    arena_t *arena = arena_new();
    lookup_t *lookup = ARENA_NEW(arena, lookup_t);
    *lookup = (lookup_t){
        .arena = arena,
        .answer = proto_copy(arena, question),
        .searches = ARENA_ARRAY(arena, search_t, question->n_keys),
        .unfinished = question->n_keys,
        .deadline_ms = deadline_from_now_ms(),
        .done = done,
        .context = context,
    };
    for (size_t i = 0; i < question->n_keys; i++) {
        const PullRequestKey *key = lookup->answer->keys[i];
        lookup->searches[i] = (search_t){
            .lookup = lookup,
            .key = key,
            .github = github_for(github, key->credential, key->credential_host),
        };
        begin_search(&lookup->searches[i]);
    }
}

typedef struct {
    arena_t *arena;
    github_check_fn *done;
    void *context;
} check_t;

static void on_checked(void *context, const github_reply_t *reply)
{
    const check_t *check = context;
    arena_t *arena = check->arena;
    check->done(check->context, reply->failed ? github_fault(arena, reply->cause) : NULL);
    arena_destroy(&arena);
}

void github_check(github_t *github, const char *repository, github_check_fn *done, void *context)
{
    arena_t *arena = arena_new();
    check_t *check = ARENA_NEW(arena, check_t);
    *check = (check_t){.arena = arena, .done = done, .context = context};
    /* The root is the one address that every server has and every kind of token may read. */
    const char *url = text_empty(repository)
                          ? github_url(github, arena, "/")
                          : github_url(github, arena, "/repos/%s/pulls?per_page=1", repository);
    github_ask(github, url, NULL, deadline_from_now_ms(), on_checked, check);
}
