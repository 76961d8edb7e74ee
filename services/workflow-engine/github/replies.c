#include "services/workflow-engine/github/replies.h"

#include "common/base/proto.h"
#include "common/base/text.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_TEXT_BYTES = 1024
};

static const char *text_of(const json_t *object, const char *name)
{
    return text_or(json_string_value(json_object_get(object, name)), "");
}

/* `side` is "head" or "base". It is empty for a fork that was deleted. */
static const char *repository_of(const json_t *json, const char *side)
{
    return text_of(json_object_get(json_object_get(json, side), "repo"), "full_name");
}

static const char *branch_of(const json_t *json, const char *side)
{
    return text_of(json_object_get(json, side), "ref");
}

static const char *keep(arena_t *arena, const char *text)
{
    return arena_text(arena, text_cut(arena, text, MAX_TEXT_BYTES));
}

static PullRequest__State state_of(const json_t *json)
{
    if (text_equal(text_of(json, "state"), "open")) {
        return PULL_REQUEST__STATE__OPEN;
    }
    if (!text_equal(text_of(json, "state"), "closed")) {
        return PULL_REQUEST__STATE__NO_STATE;
    }
    return *text_of(json, "merged_at") ? PULL_REQUEST__STATE__MERGED : PULL_REQUEST__STATE__CLOSED;
}

PullRequest *pull_request_read(arena_t *arena, const json_t *json, const char *task_repository_id)
{
    json_int_t number = json_integer_value(json_object_get(json, "number"));
    if (number < 1 || number > INT32_MAX) {
        return NULL;
    }
    PullRequest *pull_request = PROTO_NEW(arena, pull_request);
    pull_request->task_repository_id = task_repository_id;
    pull_request->pr_number = (int32_t)number;
    pull_request->state = state_of(json);
    pull_request->title = keep(arena, text_of(json, "title"));
    pull_request->draft = json_is_true(json_object_get(json, "draft"));
    pull_request->head_branch = keep(arena, branch_of(json, "head"));
    pull_request->base_branch = keep(arena, branch_of(json, "base"));
    pull_request->head_repository = keep(arena, repository_of(json, "head"));
    /* Clients make a link of it. */
    const char *url = text_of(json, "html_url");
    if (text_starts_with(url, "https://") || text_starts_with(url, "http://")) {
        pull_request->url = keep(arena, url);
    }
    return pull_request;
}

bool pull_request_is_of_branch(const json_t *json, const PullRequestKey *key, bool redirected)
{
    const char *own = redirected ? text_or(repository_of(json, "base"), key->github) : key->github;
    return text_equal(branch_of(json, "head"), key->branch) &&
           strcasecmp(repository_of(json, "head"), own) == 0;
}

static declined_t reason_in(const json_t *error)
{
    static const struct {
        const char *words;
        declined_t reason;
    } MESSAGES[] = {
        {"already exists", DECLINED_EXISTS},
        {"No commits between", DECLINED_NO_COMMITS},
        {"Draft pull requests are not supported", DECLINED_NO_DRAFTS},
    };
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++) {
        if (strstr(text_of(error, "message"), MESSAGES[i].words)) {
            return MESSAGES[i].reason;
        }
    }
    if (text_equal(text_of(error, "field"), "head")) {
        return DECLINED_HEAD_MISSING;
    }
    return text_equal(text_of(error, "field"), "base") ? DECLINED_BASE_MISSING : DECLINED_OTHERWISE;
}

declined_t pull_request_declined(const json_t *json)
{
    const json_t *errors = json_object_get(json, "errors");
    declined_t reason = reason_in(json);
    for (size_t i = 0; reason == DECLINED_OTHERWISE && i < json_array_size(errors); i++) {
        reason = reason_in(json_array_get(errors, i));
    }
    return reason;
}
