/* Takes common/db through one scenario against a real server, for database.test.js, and prints how
 * each batch ends. Usage: database-client URL SCENARIO */
#include "common/base/text.h"
#include "common/db/db.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum {
    PATIENCE_MS = 200,
    MORE_THAN_A_SOCKET_HOLDS = 32 << 20
};

static const db_statement_t CREATE_TABLE = {.sql = "CREATE TEMPORARY TABLE marks (name text)"};
static const db_statement_t ADD_MARK = {.sql = "INSERT INTO marks VALUES ('mark')"};
static const db_statement_t COUNT_MARKS = {.sql = "SELECT count(*) FROM marks"};
static const db_statement_t CONFLICT = {.sql = "SELECT require(false, 'nothing')"};
static const db_statement_t DIVIDE_BY_ZERO = {.sql = "SELECT 1 / 0"};
static const db_statement_t SELECT_PID = {.sql = "SELECT pg_backend_pid()"};
static const db_statement_t LOCK = {.sql = "SELECT pg_advisory_xact_lock(7)"};
static const db_statement_t MEASURE = {.sql = "SELECT length($1::bytea)"};

static struct event_base *loop;
static db_t *db;
static const db_query_t *last_query;
static pid_t frozen_pid;

static db_batch_t *batch_of(const db_statement_t *first, const db_statement_t *second)
{
    db_batch_t *batch = db_batch_new();
    last_query = db_add(batch, first);
    if (second) {
        last_query = db_add(batch, second);
    }
    return batch;
}

static void submit(db_batch_t *batch, db_done_fn *done, char *name)
{
    db_submit(db, &batch, done, name);
}

static void print_outcome(void *name, db_outcome_t outcome)
{
    static const char *const OUTCOMES[] = {"ok", "conflict", "refused", "unavailable"};
    printf("%s: %s\n", (const char *)name, OUTCOMES[outcome]);
}

static void finish(void *name, db_outcome_t outcome)
{
    print_outcome(name, outcome);
    event_base_loopbreak(loop);
}

static void print_marks(void *name, db_outcome_t outcome)
{
    printf("marks: %" PRId64 "\n", outcome == DB_OK ? db_integer(last_query, 0, 0) : -1);
    finish(name, outcome);
}

static void count_marks(void)
{
    submit(batch_of(&COUNT_MARKS, NULL), print_marks, "count");
}

static void submit_bystander(UNUSED evutil_socket_t descriptor, UNUSED short what,
                             UNUSED void *context)
{
    submit(batch_of(&ADD_MARK, NULL), print_outcome, "bystander");
    count_marks();
}

/* The bystander comes from another callback, before the second half has been sent. */
static void fail_second_half(void *name, db_outcome_t outcome)
{
    print_outcome(name, outcome);
    event_base_once(loop, -1, EV_TIMEOUT, submit_bystander, NULL, NULL);
    submit(batch_of(&CONFLICT, &DB_COMMIT), print_outcome, "second half");
}

static void reconnect(void *name, db_outcome_t outcome)
{
    print_outcome(name, outcome);
    kill(frozen_pid, SIGCONT);
    submit(batch_of(&SELECT_PID, NULL), finish, "afterwards");
}

static void freeze_server(void *name, db_outcome_t outcome)
{
    if (outcome != DB_OK) {
        finish(name, outcome);
        return;
    }
    frozen_pid = (pid_t)db_integer(last_query, 0, 0);
    kill(frozen_pid, SIGSTOP);
    db_batch_t *batch = batch_of(&SELECT_PID, NULL);
    db_batch_set_patience(batch, PATIENCE_MS);
    submit(batch, print_outcome, "sent");
    submit(batch_of(&SELECT_PID, NULL), reconnect, "waiting");
}

static void freeze_self(UNUSED evutil_socket_t descriptor, UNUSED short what, UNUSED void *context)
{
    raise(SIGSTOP);
}

static void freeze_amid_sending(UNUSED void *name, UNUSED db_outcome_t outcome)
{
    db_batch_t *batch = batch_of(&LOCK, NULL);
    const void *bytes = arena_alloc(db_batch_arena(batch), MORE_THAN_A_SOCKET_HOLDS);
    db_bind_bytes(db_add(batch, &MEASURE), bytes, MORE_THAN_A_SOCKET_HOLDS);
    submit(batch, finish, "stalled");
    event_base_once(loop, -1, EV_TIMEOUT, freeze_self, NULL, NULL);
}

static void begin(const char *scenario)
{
    submit(batch_of(&CREATE_TABLE, NULL), NULL, NULL);
    if (text_equal(scenario, "bystander")) {
        submit(batch_of(&DB_BEGIN, &ADD_MARK), fail_second_half, "first half");
    } else if (text_equal(scenario, "abandoned")) {
        submit(batch_of(&DB_BEGIN, &ADD_MARK), print_outcome, "first half");
        count_marks();
    } else if (text_equal(scenario, "refused")) {
        submit(batch_of(&DIVIDE_BY_ZERO, &ADD_MARK), print_outcome, "bad first");
        submit(batch_of(&ADD_MARK, &DIVIDE_BY_ZERO), print_outcome, "bad last");
        submit(batch_of(&ADD_MARK, NULL), print_outcome, "good");
        count_marks();
    } else if (text_equal(scenario, "frozen")) {
        submit(batch_of(&SELECT_PID, NULL), freeze_server, "process id");
    } else if (text_equal(scenario, "stall")) {
        submit(batch_of(&SELECT_PID, NULL), freeze_amid_sending, NULL);
    } else if (text_equal(scenario, "lock")) {
        submit(batch_of(&LOCK, NULL), finish, "lock");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: database-client URL SCENARIO\n", stderr);
        return 2;
    }
    loop = event_base_new();
    db = db_new(loop, argv[1]);
    begin(argv[2]);
    event_base_dispatch(loop);
    db_destroy(&db);
    event_base_free(loop);
    return 0;
}
