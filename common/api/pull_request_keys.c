#include "common/api/pull_request_keys.h"

#include "common/api/git_names.h"
#include "common/base/proto.h"
#include "common/base/text.h"

PullRequestKey *pull_request_key(arena_t *arena, const TaskRepository *row,
                                 const Repository *repository)
{
    const char *branch = text_or(row->checkout_branch, row->branch);
    if (!repository || text_empty(repository->github) || (!row->pr_number && text_empty(branch))) {
        return NULL;
    }
    PullRequestKey *key = PROTO_NEW(arena, pull_request_key);
    key->task_repository_id = row->id;
    key->github = repository->github;
    key->pr_number = row->pr_number;
    key->branch = row->pr_number ? "" : branch;
    key->credential = repository->credential;
    key->credential_host = *repository->credential ? git_remote(arena, repository->url).host : "";
    return key;
}
