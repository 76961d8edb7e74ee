#include "services/workflow-engine/github_probe.h"

#include "common/api/git_names.h"
#include "common/base/proto.h"
#include "common/failure/check.h"
#include "services/workflow-engine/github/lookup.h"

typedef struct {
    engine_t *engine;
    arena_t *arena;
    const char *peer;
    const char *query_id;
    const Repository *repository;
} asking_t;

static void on_checked(void *context, const FailureFacts *fault)
{
    const asking_t *asking = context;
    arena_t *arena = asking->arena;
    const Repository *repository = asking->repository;
    CheckReport *report = PROTO_NEW(arena, check_report);
    if (fault) {
        check_add_failure(arena, report, CHECK__SUBJECT__GITHUB, repository->name, fault);
    } else {
        check_add(arena, report, CHECK__SUBJECT__GITHUB, repository->name, CHECK__STATUS__OK,
                  arena_printf(arena, "the pull requests of %s can be read", repository->github));
    }
    Answer answer = ANSWER__INIT;
    answer.query_id = asking->query_id;
    answer.result = proto_pack(arena, report);
    /* An engine that is stopping has closed its doors already. */
    if (asking->engine->commands) {
        bus_send(asking->engine->commands, asking->peer, &answer);
    }
    arena_destroy(&arena);
}

bool github_probe_take_query(engine_t *engine, const char *peer, const Query *query)
{
    if (!query->probe || !query->probe->github || !query->probe->repository) {
        return false;
    }
    arena_t *arena = arena_new();
    asking_t *asking = ARENA_NEW(arena, asking_t);
    *asking = (asking_t){engine, arena, arena_text(arena, peer), arena_text(arena, query->id),
                         proto_copy(arena, query->probe->repository)};
    const Repository *repository = asking->repository;
    github_t *github =
        github_for(engine->github, repository->credential, git_remote(arena, repository->url).host);
    github_check(github, repository->github, on_checked, asking);
    return true;
}
