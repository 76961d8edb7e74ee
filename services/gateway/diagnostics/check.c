/* Has every running launcher try the workspace's profiles and repositories. */
#include "common/failure/check.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/diagnostics/diagnostics.h"
#include "services/gateway/diagnostics/fan_out.h"
#include "services/gateway/reads/read.h"

static const db_statement_t READ_LAUNCHERS = {
    .sql = "SELECT * FROM launchers ORDER BY name",
};

#define WHERE_WANTED " WHERE workspace_id = $1 AND ($2 OR id = $3 OR name = $4) ORDER BY name"
static const db_statement_t READ_PROFILES = {.sql = "SELECT * FROM agent_profiles" WHERE_WANTED};
static const db_statement_t READ_REPOSITORIES = {.sql = "SELECT * FROM repositories" WHERE_WANTED};

typedef struct {
    db_query_t *launchers;
    db_query_t *profiles;
    db_query_t *repositories;
} reading_t;

static bool wants_everything(const CheckRequest *request)
{
    return text_empty(request->agent_profile_id) && text_empty(request->repository_id);
}

/* A launcher that cannot be asked has failed. Whether its agents would work is unknown. */
static void add_unanswered(arena_t *arena, CheckReport *report, const part_t *part)
{
    const Probe *probe = part->query->probe;
    Check *check = NULL;
    if (probe->github) {
        check = check_add(arena, report, CHECK__SUBJECT__GITHUB, probe->repository->name,
                          CHECK__STATUS__UNKNOWN, "no workflow engine answered");
    } else if (probe->profile || probe->repository) {
        check = check_add(arena, report,
                          probe->profile ? CHECK__SUBJECT__AGENT : CHECK__SUBJECT__REPOSITORY,
                          probe->profile ? probe->profile->name : probe->repository->name,
                          CHECK__STATUS__UNKNOWN, "its launcher did not answer, or is busy");
    } else {
        check = check_add(arena, report, CHECK__SUBJECT__LAUNCHER, part->launcher_name,
                          CHECK__STATUS__FAILED, "the launcher does not answer");
        check->cause = "launcher_unavailable";
        check->hint = "Make sure that it is running and can reach a workflow engine.";
    }
    check->launcher = part->launcher_name;
}

static void on_answers(fan_out_t *fan_out)
{
    arena_t *arena = fan_out->call->arena;
    CheckReport *report = fan_out->state;
    for (size_t i = 0; i < fan_out->count; i++) {
        const part_t *part = &fan_out->parts[i];
        const CheckReport *found = part->result;
        if (!found) {
            add_unanswered(arena, report, part);
            continue;
        }
        for (size_t j = 0; j < found->n_checks; j++) {
            Check *check = found->checks[j];
            check->launcher = part->launcher_name;
            check->name = text_or(check->name, part->launcher_name);
            report->usable = report->usable && check->status != CHECK__STATUS__FAILED;
            PROTO_PUSH(arena, report, checks, check);
        }
    }
    call_succeed(fan_out->call, report);
}

static Probe *add_probe(fan_out_t *fan_out, const LauncherRecord *launcher)
{
    return fan_out_add(fan_out, launcher)->probe = PROTO_NEW(fan_out->call->arena, probe);
}

static void add_probes(fan_out_t *fan_out, const reading_t *reading)
{
    arena_t *arena = fan_out->call->arena;
    LauncherRecord **launchers = db_rows(reading->launchers, arena, &launcher_record__descriptor);
    AgentProfile **profiles = db_rows(reading->profiles, arena, &agent_profile__descriptor);
    Repository **repositories = db_rows(reading->repositories, arena, &repository__descriptor);
    for (size_t i = 0; i < db_row_count(reading->launchers); i++) {
        if (!launchers[i]->epoch) {
            check_add(arena, fan_out->state, CHECK__SUBJECT__LAUNCHER, launchers[i]->name,
                      CHECK__STATUS__SKIPPED,
                      "it is stopped, and tasks that ran on it wait for it");
            continue;
        }
        add_probe(fan_out, launchers[i]);
        for (size_t j = 0; j < db_row_count(reading->profiles); j++) {
            add_probe(fan_out, launchers[i])->profile = profiles[j];
        }
        for (size_t j = 0; j < db_row_count(reading->repositories); j++) {
            add_probe(fan_out, launchers[i])->repository = repositories[j];
        }
    }
}

/* GitHub is not contacted for a workspace that never needs it. */
static void add_github_probes(fan_out_t *fan_out, const reading_t *reading)
{
    Repository **repositories =
        db_rows(reading->repositories, fan_out->call->arena, &repository__descriptor);
    for (size_t i = 0; i < db_row_count(reading->repositories); i++) {
        if (!text_empty(repositories[i]->github)) {
            Probe *probe = add_probe(fan_out, NULL);
            probe->repository = repositories[i];
            probe->github = true;
        }
    }
}

static void add_lack(arena_t *arena, CheckReport *report, Check__Subject subject, const char *cause,
                     const char *message, const char *hint)
{
    Check *check = check_add(arena, report, subject, "", CHECK__STATUS__FAILED, message);
    check->cause = cause;
    check->hint = hint;
}

static Problem *check_names(arena_t *arena, const CheckRequest *request, const reading_t *reading)
{
    if (!text_empty(request->agent_profile_id) && !db_row_count(reading->profiles)) {
        return problem_not_found(arena, "agent_profile_id", "agent profile",
                                 request->agent_profile_id);
    }
    if (!text_empty(request->repository_id) && !db_row_count(reading->repositories)) {
        return problem_not_found(arena, "repository_id", "repository", request->repository_id);
    }
    return NULL;
}

static void on_catalog(read_t *read)
{
    call_t *call = read->call;
    arena_t *arena = call->arena;
    const reading_t *reading = read->state;
    Problem *problem = check_names(arena, call->request, reading);
    if (problem) {
        call_fail(call, problem);
        return;
    }
    fan_out_t *fan_out = fan_out_new(call);
    CheckReport *report = fan_out->state = PROTO_NEW(arena, check_report);
    check_add(arena, report, CHECK__SUBJECT__DATABASE, "", CHECK__STATUS__OK, "it answers");
    if (!dispatcher_has_engine(call->gateway->dispatcher)) {
        add_lack(arena, report, CHECK__SUBJECT__INSTANCE, "engine_unavailable",
                 "the gateway reaches no workflow engine",
                 "Make sure that an engine is running and can reach the database.");
        call_succeed(call, report);
        return;
    }
    add_probes(fan_out, reading);
    if (fan_out->count == 0) {
        add_lack(arena, report, CHECK__SUBJECT__LAUNCHER, "launcher_unavailable",
                 "no launcher is running", "Start one. Until then, tasks wait for it.");
    }
    if (wants_everything(call->request) && !db_row_count(reading->profiles)) {
        add_lack(arena, report, CHECK__SUBJECT__AGENT, "profile_not_found",
                 "the workspace has no agent profile", "Create one with `slipway agent add`.");
    }
    add_github_probes(fan_out, reading);
    fan_out_run(fan_out, on_answers);
}

static db_query_t *add_wanted(read_t *read, const db_statement_t *statement, const char *name)
{
    db_query_t *query = read_add(read, statement);
    db_bind_id(query, read->workspace_id);
    db_bind_bool(query, wants_everything(read->call->request));
    db_bind_id(query, name);
    db_bind_text(query, name);
    return query;
}

static void on_workspace(read_t *read)
{
    const CheckRequest *request = read->call->request;
    reading_t *reading = read->state = ARENA_NEW(read->call->arena, reading_t);
    reading->launchers = read_add(read, &READ_LAUNCHERS);
    reading->profiles = add_wanted(read, &READ_PROFILES, request->agent_profile_id);
    reading->repositories = add_wanted(read, &READ_REPOSITORIES, request->repository_id);
    read_submit(read, on_catalog);
}

void check_run(call_t *call)
{
    read_in_workspace(read_new(call), on_workspace);
}
