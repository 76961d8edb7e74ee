/* Clients and their sessions. A session outlives its client's knowledge of it: after a connection
 * breaks, the server may still finish the batch, and keeps an open transaction's locks a while. */
#include "tests/simulation/database/statements.h"
#include "tests/simulation/platform/events.h"

#include <string.h>

enum {
    IDLE_TRANSACTION_MS = 10000
};

typedef struct {
    db_t *client; /* NULL once the connection has broken */
    transaction_t transaction;
    bool explicit; /* between BEGIN and COMMIT */
    bool snapshot;
    db_batch_t *batch; /* NULL while it is idle */
    size_t position;
    int64_t idle_since_us;
} session_t;

struct db {
    node_t *node;
    bool destroyed;
    session_t *session;
    db_batch_t *running;
    db_outcome_t outcome;
    db_batch_t **waiting;
    size_t waiting_count;
    bool calling_back;
    db_batch_t *continuation; /* of the open transaction */
};

static session_t **sessions;
static size_t session_count;
static int64_t down_until_us;
static size_t break_permille;

static void advance(void *context);
static void send_next(db_t *db);

static void end_transaction(session_t *session, bool commits)
{
    if (commits) {
        transaction_commit(&session->transaction);
    } else {
        transaction_roll_back(&session->transaction);
    }
    session->explicit = false;
    session->snapshot = false;
    for (size_t i = 0; i < session_count; i++) {
        if (sessions[i]->transaction.waits_for == &session->transaction) {
            sessions[i]->transaction.waits_for = NULL;
            event_after(NULL, between(1, 100), advance, sessions[i]);
        }
    }
}

static void call_back(void *context)
{
    db_t *db = context;
    if (db->destroyed) {
        return;
    }
    db_batch_t *batch = db->running;
    db->calling_back = true;
    batch->done(batch->context, db->outcome);
    db->calling_back = false;
    db_batch_destroy(&db->running);
    send_next(db);
}

static void answer(db_t *db, db_outcome_t outcome, int64_t delay_us)
{
    db->outcome = outcome;
    event_after(db->node, delay_us, call_back, db);
}

/* From here on the client cannot learn what became of its batch. */
static void break_connection(session_t *session)
{
    db_t *db = session->client;
    session->client = NULL;
    if (db && session->batch) {
        answer(db, DB_UNAVAILABLE, between(100, MS(300)));
    }
}

static void end_session(session_t *session)
{
    REACHED_IF(transaction_has_written(&session->transaction), UNKNOWN_ROLLED_BACK);
    break_connection(session);
    end_transaction(session, false);
    db_batch_destroy(&session->batch);
}

static void end_if_idle(void *context)
{
    session_t *session = context;
    if (session->explicit && !session->batch &&
        simulation.now_us - session->idle_since_us >= MS(IDLE_TRANSACTION_MS)) {
        REACHED(IDLE_TRANSACTION_ENDED);
        end_session(session);
    }
}

static void finish_batch(session_t *session, db_outcome_t outcome)
{
    if (outcome != DB_OK || !session->explicit) {
        bool commits = outcome == DB_OK;
        REACHED_IF(commits && !session->client && transaction_has_written(&session->transaction),
                   UNKNOWN_COMMITTED);
        end_transaction(session, commits);
    } else {
        session->idle_since_us = simulation.now_us;
        event_after(NULL, MS(IDLE_TRANSACTION_MS), end_if_idle, session);
    }
    db_batch_destroy(&session->batch);
    if (session->client) {
        answer(session->client, outcome, between(50, mishap(2) ? MS(300) : MS(2)));
    }
}

static bool is_deadlocked(const transaction_t *transaction)
{
    const transaction_t *other = transaction->waits_for;
    while (other && other != transaction) {
        other = other->waits_for;
    }
    return other != NULL;
}

static progress_t run_statement(session_t *session, db_query_t *query)
{
    if (query->statement == &DB_BEGIN || query->statement == &DB_BEGIN_SNAPSHOT ||
        query->statement == &DB_COMMIT) {
        session->explicit = query->statement != &DB_COMMIT;
        session->snapshot = query->statement != &DB_BEGIN;
        return STATEMENT_DONE;
    }
    progress_t progress = query_run(&session->transaction, query);
    return is_deadlocked(&session->transaction) ? STATEMENT_CONFLICT : progress;
}

static void advance(void *context)
{
    session_t *session = context;
    while (session->batch && session->position < session->batch->count) {
        progress_t progress = run_statement(session, session->batch->queries[session->position]);
        if (progress == STATEMENT_WAITS) {
            REACHED(LOCK_AWAITED);
            return;
        }
        if (progress == STATEMENT_CONFLICT) {
            finish_batch(session, DB_CONFLICT);
            return;
        }
        session->position++;
        if (!simulation.calm && pick(1000) < break_permille) {
            break_connection(session);
            if (chance(50)) {
                end_session(session);
            }
        }
        /* A snapshot sees one moment, so nothing runs between its statements. */
        if (!session->snapshot && chance(15)) {
            event_after(NULL, between(10, mishap(3) ? MS(200) : MS(3)), advance, session);
            return;
        }
    }
    if (session->batch) {
        finish_batch(session, DB_OK);
    }
}

static db_batch_t *take_next(db_t *db)
{
    db_batch_t *batch = db->continuation;
    db->continuation = NULL;
    if (!batch && db->waiting_count) {
        batch = db->waiting[0];
        memmove((void *)db->waiting, (void *)(db->waiting + 1),
                --db->waiting_count * sizeof(void *));
    }
    return batch;
}

static void send_next(db_t *db)
{
    if (db->running || !db->node->alive) {
        return;
    }
    bool continues = db->continuation != NULL;
    if (db->session && db->session->client && db->session->explicit && !continues) {
        end_transaction(db->session, false);
    }
    db->running = take_next(db);
    if (!db->running) {
        return;
    }
    bool reachable = simulation.now_us >= down_until_us &&
                     simulation.now_us >= db->node->machine->cut_from_database_until_us;
    if (db->session && !reachable) {
        break_connection(db->session);
    }
    if (!reachable || (db->session && !db->session->client)) {
        db->session = NULL;
        answer(db, DB_UNAVAILABLE, between(MS(1), MS(100)));
        return;
    }
    if (!db->session) {
        db->session = ARENA_NEW(simulation.arena, session_t);
        db->session->client = db;
        ARENA_PUSH(simulation.arena, sessions, session_count, db->session);
    }
    db->session->batch = db->running;
    db->session->position = 0;
    db->running->holders++;
    event_after(NULL, between(50, MS(2)), advance, db->session);
}

void db_submit(db_t *db, db_batch_t **batch, db_done_fn *done, void *context)
{
    (*batch)->done = done;
    (*batch)->context = context;
    bool left_open = db->calling_back && db->outcome == DB_OK && !db->continuation &&
                     db->running->count && db->running->queries[0]->statement == &DB_BEGIN &&
                     db->running->queries[db->running->count - 1]->statement != &DB_COMMIT;
    if (left_open) {
        db->continuation = *batch;
    } else {
        ARENA_PUSH(simulation.arena, db->waiting, db->waiting_count, *batch);
    }
    *batch = NULL;
    send_next(db);
}

db_t *db_new(UNUSED struct event_base *loop, UNUSED const char *url)
{
    db_t *db = ARENA_NEW(simulation.arena, db_t);
    db->node = simulation.node;
    return db;
}

void db_destroy(db_t **db)
{
    db_t *self = *db;
    if (!self) {
        return;
    }
    self->destroyed = true;
    db_batch_destroy(&self->running);
    for (db_batch_t *batch = NULL; (batch = take_next(self));) {
        db_batch_destroy(&batch);
    }
    /* The server notices a dead process at once, but not a dead machine. */
    if (self->session && (simulation.calm || chance(60))) {
        end_session(self->session);
    } else if (self->session) {
        break_connection(self->session);
    }
    *db = NULL;
}

bool db_is_full(UNUSED const db_t *db)
{
    return false;
}

size_t db_backlog(const db_t *db)
{
    return db->waiting_count + (db->running != NULL);
}

void database_open(void)
{
    static const size_t PERMILLES[] = {0, 1, 4, 10};
    sessions = NULL;
    session_count = 0;
    down_until_us = 0;
    break_permille = PERMILLES[pick(COUNT_OF(PERMILLES))];
    tables_open();
    database_recount_workspace();
}

void database_close(void)
{
    for (size_t i = 0; i < session_count; i++) {
        db_batch_destroy(&sessions[i]->batch);
    }
}

void database_restart(int64_t downtime_ms)
{
    down_until_us = simulation.now_us + MS(downtime_ms);
    for (size_t i = 0; i < session_count; i++) {
        end_session(sessions[i]);
    }
    session_count = 0;
}

bool database_shares_catalog(void)
{
    for (size_t i = 0; i < session_count; i++) {
        if (sessions[i]->transaction.shares_catalog) {
            return true;
        }
    }
    return false;
}
