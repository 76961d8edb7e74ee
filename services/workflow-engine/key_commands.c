#include "services/workflow-engine/key_commands.h"

#include "common/base/checks.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/keyring.h"
#include "services/workflow-engine/store/key_store.h"

enum {
    DEFAULT_LIFE_S = 24 * 60 * 60,
    LONGEST_LIFE_S = 3650 * DEFAULT_LIFE_S,
    MOST_USES = 1000000,
    MAX_DATABASE_BACKLOG = 1000,
};

typedef struct step step_t;
typedef void step_fn(const step_t *step);

/* One batch of a command. It lives in that batch's arena. */
struct step {
    engine_t *engine;
    arena_t *arena;
    const char *peer;
    const Command *command;
    db_batch_t *batch;
    step_fn *next;
    const db_query_t *rows;
    const db_query_t *more_rows;
};

static step_t *step_new(const step_t *before)
{
    db_batch_t *batch = db_batch_new();
    arena_t *arena = db_batch_arena(batch);
    step_t *step = ARENA_NEW(arena, step_t);
    *step = (step_t){.engine = before->engine,
                     .arena = arena,
                     .peer = arena_text(arena, before->peer),
                     .command = proto_copy(arena, before->command),
                     .batch = batch};
    return step;
}

static void reply(const step_t *step, Problem *problem, const void *result)
{
    Reply message = REPLY__INIT;
    message.command_id = step->command->id;
    message.problem = problem;
    if (result) {
        message.result = proto_pack(step->arena, result);
    }
    bus_send(step->engine->commands, step->peer, &message);
}

static void on_done(void *context, db_outcome_t outcome)
{
    const step_t *step = context;
    Problem *problem = engine_problem_of(step->arena, step->engine->db, outcome);
    if (problem) {
        reply(step, problem, NULL);
    } else if (outcome == DB_OK) {
        step->next(step);
    }
}

static void submit(step_t *step, step_fn *next)
{
    step->next = next;
    db_submit(step->engine->db, &step->batch, on_done, step);
}

/* The id of the launcher that the step looked for, or NULL if it has replied that there is none. */
static const char *found_launcher(const step_t *step, const char *field, const char *reference)
{
    Problem *problem =
        check_one_match(step->arena, field, "launcher", reference, db_row_count(step->rows));
    if (problem) {
        reply(step, problem, NULL);
    }
    return problem ? NULL : db_text(step->rows, 0, 0, step->arena);
}

static void on_launcher_revoked(const step_t *step)
{
    keyring_update(step->engine->keyring, step->more_rows);
    const LauncherRevoked *revoked =
        db_row(step->rows, 0, step->arena, &launcher_revoked__descriptor);
    log_info("%s revoked launcher %s", step->command->actor->name, revoked->id);
    reply(step, NULL, revoked);
}

static void revoke_launcher(const step_t *step)
{
    const RevokeLauncherRequest *request = step->command->revoke_launcher;
    const char *id = found_launcher(step, "id", request->id);
    if (id && !db_integer(step->rows, 0, 1)) {
        Problem *problem =
            problem_new(step->arena, 409, "launcher_has_no_key",
                        "launcher \"%s\" runs beside the engines, and has no key", request->id);
        reply(step, problem_with_hint(problem, "`slipway launcher drain` keeps work from it."),
              NULL);
    } else if (id) {
        step_t *next = step_new(step);
        next->rows = key_store_revoke_launcher(next->batch, id, request->keep_join_token);
        next->more_rows = key_store_read(next->batch);
        submit(next, on_launcher_revoked);
    }
}

static void on_token_added(const step_t *step)
{
    JoinToken *token = db_row(step->rows, 0, step->arena, &join_token__descriptor);
    token->token =
        join_token_make(step->arena, step->engine->service->settings.bus_secret, token->id, false);
    for (size_t row = 0; row < db_row_count(step->more_rows); row++) {
        PROTO_PUSH(step->arena, token, engines, db_text(step->more_rows, row, 0, step->arena));
    }
    if (!token->n_engines) {
        PROTO_PUSH(step->arena, token, engines, port_address(step->engine->port));
    }
    reply(step, NULL, token);
}

static Problem *check_token_request(const step_t *step, const JoinTokenRequest *request)
{
    arena_t *arena = step->arena;
    if (!step->engine->port) {
        return problem_with_hint(
            problem_new(arena, 409, "bus_not_listening",
                        "this Slipway takes no launchers from other machines"),
            "Start it with --bus-listen, as in `slipway up --bus-listen 0.0.0.0:7500`.");
    }
    bool life_is_sound = request->expires_in_s > 0 && request->expires_in_s <= LONGEST_LIFE_S;
    return FIRST_PROBLEM(
        check_line(arena, "name", request->name, MAX_NAME_BYTES),
        check_range(arena, "max_uses", request->max_uses, 1, MOST_USES),
        check_fault(arena, "expires_in_s", life_is_sound ? NULL : "must be from 1 s to 10 years"));
}

static void add_token(const step_t *step)
{
    const Command *command = step->command;
    JoinTokenRequest request = *command->create_join_token;
    if (!text_in_list("max_uses", command->given, command->n_given)) {
        request.max_uses = 1;
    }
    if (!text_in_list("expires_in_s", command->given, command->n_given)) {
        request.expires_in_s = DEFAULT_LIFE_S;
    }
    Problem *problem = check_token_request(step, &request);
    if (problem) {
        reply(step, problem, NULL);
        return;
    }
    const char *launcher_id = text_empty(request.launcher_id)
                                  ? ""
                                  : found_launcher(step, "launcher_id", request.launcher_id);
    if (launcher_id) {
        step_t *next = step_new(step);
        next->rows = key_store_add_token(next->batch, command->id, &request, launcher_id);
        next->more_rows = key_store_read_engines(next->batch);
        submit(next, on_token_added);
    }
}

static void on_token_revoked(const step_t *step)
{
    if (db_row_count(step->rows)) {
        reply(step, NULL, db_row(step->rows, 0, step->arena, &join_token__descriptor));
    } else {
        const char *id = step->command->revoke_join_token->id;
        reply(step, problem_not_found(step->arena, "id", "join token", id), NULL);
    }
}

bool key_commands_take(engine_t *engine, const char *peer, const Command *command)
{
    Command__RequestCase kind = command->request_case;
    if (kind != COMMAND__REQUEST_REVOKE_LAUNCHER && kind != COMMAND__REQUEST_CREATE_JOIN_TOKEN &&
        kind != COMMAND__REQUEST_REVOKE_JOIN_TOKEN) {
        return false;
    }
    if (db_backlog(engine->db) > MAX_DATABASE_BACKLOG) {
        return true;
    }
    step_t *step = step_new(&(step_t){.engine = engine, .peer = peer, .command = command});
    if (kind == COMMAND__REQUEST_REVOKE_LAUNCHER) {
        step->rows = key_store_find_launcher(step->batch, command->revoke_launcher->id);
        submit(step, revoke_launcher);
    } else if (kind == COMMAND__REQUEST_CREATE_JOIN_TOKEN) {
        step->rows = key_store_find_launcher(step->batch, command->create_join_token->launcher_id);
        submit(step, add_token);
    } else {
        const RevokeJoinTokenRequest *request = command->revoke_join_token;
        step->rows = key_store_revoke_token(step->batch, request->id, request->offline);
        submit(step, on_token_revoked);
    }
    return true;
}
