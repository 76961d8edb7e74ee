#include "services/cli/pull/download.h"

#include "common/base/proto.h"
#include "services/cli/git_command.h"
#include "services/cli/pull/landing.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The launcher leaves out the history of those that it knows. */
static void add_haves(arena_t *arena, BundleRequest *request, const Pull *pull)
{
    if (landing_has_commit(arena, pull->start_commit)) {
        PROTO_PUSH(arena, request, have, pull->start_commit);
    }
    git_output_t tips = GIT(arena, ".", "for-each-ref", "--count=200", "--sort=-committerdate",
                            "--format=%(objectname)", "refs/heads", "refs/remotes", PULLED_REFS);
    char *rest = NULL;
    for (char *tip = strtok_r(arena_text(arena, tips.output), "\n", &rest); tip;
         tip = strtok_r(NULL, "\n", &rest)) {
        PROTO_PUSH(arena, request, have, tip);
    }
}

static Problem *file_problem(arena_t *arena)
{
    return problem_new(arena, 500, "write_failed", "could not write a temporary file: %s",
                       strerror(errno));
}

static Problem *write_piece(arena_t *arena, const BundlePiece *piece, FILE *file, int64_t *offset)
{
    if (piece->data.len == 0) {
        return problem_new(arena, 502, "invalid_reply", "the bundle ended early");
    }
    *offset += (int64_t)piece->data.len;
    return fwrite(piece->data.data, piece->data.len, 1, file) == 1 ? NULL : file_problem(arena);
}

static Problem *write_pieces(invocation_t *invocation, const char *task_id,
                             const BundlePiece *first, const Pull *pull, FILE *file)
{
    arena_t *arena = invocation->arena;
    BundleRequest *request = PROTO_NEW(arena, bundle_request);
    request->task_id = task_id;
    request->task_repository_id = pull->task_repository_id;
    request->bundle = first->bundle;
    Problem *problem = write_piece(arena, first, file, &request->offset);
    while (!problem && request->offset < first->size) {
        /* An arena for each piece keeps a bundle of any size in little memory. */
        arena_t *scratch = arena_new();
        BundlePiece *piece = NULL;
        problem = client_call(invocation->client, scratch, "get_task_bundle", request, &piece);
        problem = problem ? proto_copy(arena, problem)
                          : write_piece(arena, piece, file, &request->offset);
        arena_destroy(&scratch);
    }
    return problem || fflush(file) == 0 ? problem : file_problem(arena);
}

static Problem *unbundle(invocation_t *invocation, const char *task_id, const BundlePiece *first,
                         const Pull *pull)
{
    arena_t *arena = invocation->arena;
    /* It has no name, so an interrupted pull leaves nothing behind. git inherits it. */
    FILE *file = tmpfile();
    if (!file) {
        return file_problem(arena);
    }
    Problem *problem = write_pieces(invocation, task_id, first, pull, file);
    if (!problem) {
        const char *path = arena_printf(arena, "/dev/fd/%d", fileno(file));
        problem = landing_git_problem(arena, GIT(arena, ".", "bundle", "unbundle", path));
    }
    fclose(file);
    return problem;
}

Problem *download_work(invocation_t *invocation, const char *task_id, Pull *pull)
{
    arena_t *arena = invocation->arena;
    BundleRequest *request = PROTO_NEW(arena, bundle_request);
    request->task_id = task_id;
    request->task_repository_id = pull->task_repository_id;
    add_haves(arena, request, pull);
    BundlePiece *first = NULL;
    Problem *problem = client_call(invocation->client, arena, "get_task_bundle", request, &first);
    if (!problem && first->size > 0) {
        problem = unbundle(invocation, task_id, first, pull);
    }
    if (problem) {
        return problem;
    }
    if (!landing_has_commit(arena, first->commit)) {
        return problem_new(arena, 502, "invalid_reply", "the bundle lacks the task's commit");
    }
    pull->commit = first->commit;
    pull->has_uncommitted = first->has_uncommitted;
    return NULL;
}
