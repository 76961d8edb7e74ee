#include "services/cli/run/checkouts.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/run/clone.h"
#include "services/cli/run/repositories.h"
#include "services/cli/terminal/output.h"

enum {
    MAX_NAMED_EDITS = 10
};

static void describe_edits(arena_t *arena, const char *clone, bool included)
{
    const char **paths = NULL;
    size_t count = clone_uncommitted(arena, clone, &paths);
    if (count == 0) {
        return;
    }
    buffer_t names = {0};
    for (size_t i = 0; i < count && i < MAX_NAMED_EDITS; i++) {
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", text_printable(arena, paths[i], false));
    }
    if (count > MAX_NAMED_EDITS) {
        buffer_printf(&names, " and %zu more", count - MAX_NAMED_EDITS);
    }
    if (included) {
        output_note(arena, STYLE_DIM, "Uncommitted edits included: %s", names.bytes);
    } else {
        output_note(arena, STYLE_ALERT,
                    "Uncommitted edits left out: %s (--include-changes copies them)", names.bytes);
    }
    buffer_free(&names);
}

static Problem *add_row(invocation_t *invocation, const char *text, CreateTaskRequest *request)
{
    arena_t *arena = invocation->arena;
    Repository *repository = NULL;
    Problem *problem = repository_obtain(invocation, text, &repository);
    if (problem) {
        return problem;
    }
    TaskRepositoryRequest *row = PROTO_NEW(arena, task_repository_request);
    row->repository_id = repository->id;
    row->base_branch = text_or(invocation_value(invocation, "--base"), "");
    row->include_changes = invocation_value(invocation, "--include-changes") != NULL;
    PROTO_PUSH(arena, request, repositories, row);

    const char *base = text_or(row->base_branch, repository->default_branch);
    bool is_here = repository->url[0] == '/' && client_is_local(invocation->client) &&
                   clone_top_level(arena, repository->url);
    if (is_here && text_empty(base)) {
        base = clone_branch(arena, repository->url);
    }
    if (is_here && text_empty(base)) {
        return problem_with_hint(problem_invalid(arena, "base_branch",
                                                 "repository \"%s\" has no branch checked out",
                                                 repository->name),
                                 "Check one out, or name one with --base.");
    }
    output_note(arena, STYLE_DIM, "Repository %s, base %s", repository->name,
                text_or(base, "its default branch"));
    if (is_here) {
        describe_edits(arena, repository->url, row->include_changes);
    }
    return NULL;
}

Problem *checkouts_add(invocation_t *invocation, const char *fallback, CreateTaskRequest *request)
{
    const char **texts = NULL;
    size_t count = invocation_values(invocation, "--repo", &texts);
    if (count == 0 && fallback) {
        return add_row(invocation, fallback, request);
    }
    if (count == 0 && (invocation_value(invocation, "--base") ||
                       invocation_value(invocation, "--include-changes"))) {
        return usage_problem(invocation->arena, "--base and --include-changes need a repository");
    }
    Problem *problem = NULL;
    for (size_t i = 0; i < count && !problem; i++) {
        problem = add_row(invocation, texts[i], request);
    }
    return problem;
}
