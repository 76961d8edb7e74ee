/* The connection's life, and the queue of batches that wait for it. */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/db/dial.h"
#include "common/db/pipeline.h"
#include "common/db/unblocker.h"
#include "common/service/alarm.h"

#include <stdlib.h>

enum {
    CONNECT_TIMEOUT_MS = 5000,
    RECONNECT_PAUSE_MS = 50,
    QUIET_OUTAGE_MS = 3000
};

/* A plan made while a table was empty would keep scanning it once it has grown, and only nested
 * loops lock rows in the order given. The time-out frees the locks of a frozen replica, and the
 * check those of a client that gave up while it waited for a lock. */
static const db_statement_t CONFIGURE = {
    .sql = "SELECT set_config('plan_cache_mode', 'force_generic_plan', false),"
           "       set_config('enable_seqscan', 'off', false),"
           "       set_config('enable_hashjoin', 'off', false),"
           "       set_config('enable_mergejoin', 'off', false),"
           "       set_config('enable_bitmapscan', 'off', false),"
           "       set_config('jit', 'off', false),"
           "       set_config('client_min_messages', 'warning', false),"
           "       set_config('default_transaction_isolation', 'read committed', false),"
           "       set_config('client_connection_check_interval', '5s', false),"
           "       set_config('idle_in_transaction_session_timeout', '10s', false),"
           "       pg_advisory_lock_shared(" REPLICA_MARK ")"};

/* A commit waits for standbys only if its transaction wrote to the log. This touches no row. */
const db_statement_t DB_AWAIT_STANDBY = {
    .sql = "SELECT pg_logical_emit_message(true, 'slipway', ''::text)"};

static const db_statement_t ROLLBACK = {.sql = "ROLLBACK"};

struct db {
    struct event_base *loop;
    char *url;
    offload_t *dial; /* outlasts the batches that wait for it, so that it gets to every host */
    PGconn *connection;
    pipeline_t *pipeline; /* NULL until the connection is made */
    struct event *socket;
    short watched;
    STAILQ_HEAD(, db_batch) waiting;
    size_t backlog;
    db_batch_t *running;
    /* Only during the callback of a batch that left a transaction open, until it submits. */
    bool awaits_continuation;
    unblocker_t *unblocker;
    alarm_t *advance;
    alarm_t *deadline; /* for connecting, or for the server to go on with the running batch */
    int64_t retry_ms;
    int64_t outage_began_ms; /* 0 while connected */
    bool outage_logged;
    bool full;
};

static void on_socket(evutil_socket_t descriptor, short what, void *context);

static void unwatch(db_t *db)
{
    if (db->socket) {
        event_free(db->socket);
    }
    db->socket = NULL;
    db->watched = 0;
}

static void watch(db_t *db, short what)
{
    if (db->watched != what) {
        unwatch(db);
        db->watched = what;
        db->socket = event_new(db->loop, PQsocket(db->connection), (short)(what | EV_PERSIST),
                               on_socket, db);
        event_add(db->socket, NULL);
    }
}

static void finish(db_t *db, db_batch_t *batch, db_outcome_t outcome)
{
    db->backlog--;
    if (batch->done) {
        batch->done(batch->context, outcome);
    }
    db_batch_destroy(&batch);
}

static db_batch_t *take_waiting(db_t *db)
{
    db_batch_t *batch = STAILQ_FIRST(&db->waiting);
    STAILQ_REMOVE_HEAD(&db->waiting, next);
    return batch;
}

static void disconnect(db_t *db)
{
    unwatch(db);
    alarm_stop(db->deadline);
    unblocker_rest(db->unblocker);
    pipeline_destroy(&db->pipeline);
    PQfinish(db->connection);
    db->connection = NULL;
}

/* Fails every batch, even those not sent: one may be the second half of a transaction. */
static void give_up(void *context)
{
    db_t *db = context;
    int64_t now_ms = clock_monotonic_ms();
    if (!db->outage_began_ms) {
        db->outage_began_ms = now_ms;
    }
    if (!db->outage_logged && now_ms - db->outage_began_ms >= QUIET_OUTAGE_MS) {
        db->outage_logged = true;
        const char *reason = db->connection ? PQerrorMessage(db->connection) : "";
        log_warning("could not reach the database: %s", *reason ? reason : "it did not answer");
    }
    disconnect(db);
    db->full = false;
    db->retry_ms = now_ms + RECONNECT_PAUSE_MS;
    if (db->running) {
        STAILQ_INSERT_HEAD(&db->waiting, db->running, next);
        db->running = NULL;
    }
    for (size_t failed = db->backlog; failed; failed--) {
        finish(db, take_waiting(db), DB_UNAVAILABLE);
    }
}

static void run_first(db_t *db, const db_statement_t *statement)
{
    db_batch_t *batch = db_batch_new();
    db_add(batch, statement);
    STAILQ_INSERT_HEAD(&db->waiting, batch, next);
    db->backlog++;
}

static void on_dialled(void *context, PGconn *connection)
{
    db_t *db = context;
    offload_destroy(&db->dial);
    db->connection = connection;
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0 ||
        !PQenterPipelineMode(connection)) {
        give_up(db);
        return;
    }
    if (db->outage_logged) {
        log_info("reached the database again");
    }
    db->outage_logged = false;
    db->outage_began_ms = 0;
    alarm_stop(db->deadline);
    db->pipeline = pipeline_new(connection);
    run_first(db, &CONFIGURE);
    alarm_soon(db->advance);
}

static void await_connection(db_t *db)
{
    if (!db->dial) {
        db->dial = dial_start(db->loop, db->url, on_dialled, db);
    }
    if (!alarm_is_set(db->deadline)) {
        alarm_after(db->deadline, db->dial ? CONNECT_TIMEOUT_MS : 0);
    }
}

static void flush(db_t *db)
{
    int unsent = PQflush(db->connection);
    if (unsent < 0) {
        give_up(db);
        return;
    }
    watch(db, unsent ? EV_READ | EV_WRITE : EV_READ);
    /* A frozen server's kernel still acknowledges, so TCP's own time-outs never notice it. */
    if (db->running) {
        alarm_after(db->deadline, db->running->patience_ms);
    }
}

static void advance(void *context)
{
    db_t *db = context;
    if (db->running || STAILQ_EMPTY(&db->waiting)) {
        return;
    }
    if (db->pipeline) {
        db->running = take_waiting(db);
        unblocker_watch(db->unblocker, db->running);
        if (pipeline_send(db->pipeline, db->running)) {
            flush(db);
        } else {
            give_up(db);
        }
    } else if (clock_monotonic_ms() < db->retry_ms) {
        alarm_after(db->advance, db->retry_ms - clock_monotonic_ms());
    } else {
        await_connection(db);
    }
}

/* A new connection prepares its statements afresh. The batch goes again, unless it continued a
 * transaction, which only its caller can begin again. */
static void outlive_migration(db_t *db)
{
    db_batch_t *batch = db->running;
    db->running = NULL;
    disconnect(db);
    if (batch->continues) {
        finish(db, batch, DB_CONFLICT);
    } else {
        db_batch_rewind(batch);
        STAILQ_INSERT_HEAD(&db->waiting, batch, next);
    }
    alarm_soon(db->advance);
}

static void receive(db_t *db)
{
    db_outcome_t outcome = DB_OK;
    pipeline_state_t state = pipeline_receive(db->pipeline, &outcome);
    if (state == PIPELINE_BROKEN) {
        give_up(db);
    } else if (state == PIPELINE_OUTDATED) {
        outlive_migration(db);
    } else if (state == PIPELINE_FINISHED) {
        db_batch_t *batch = db->running;
        db->running = NULL;
        alarm_stop(db->deadline);
        unblocker_rest(db->unblocker);
        PGTransactionStatusType transaction = PQtransactionStatus(db->connection);
        db->full = pipeline_found_disk_full(db->pipeline);
        db->awaits_continuation = transaction == PQTRANS_INTRANS;
        finish(db, batch, outcome);
        if (transaction == PQTRANS_INERROR || db->awaits_continuation) {
            db->awaits_continuation = false;
            run_first(db, &ROLLBACK);
        }
        /* Later, so that what the callback sent on the bus leaves first. */
        alarm_soon(db->advance);
    }
}

static void on_socket(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    db_t *db = context;
    if (!PQconsumeInput(db->connection)) {
        give_up(db);
        return;
    }
    flush(db);
    if (db->running) {
        receive(db);
    }
}

db_t *db_new(struct event_base *loop, const char *url)
{
    db_t *db = memory_new(sizeof *db);
    db->loop = loop;
    db->url = memory_copy_text(url);
    STAILQ_INIT(&db->waiting);
    db->unblocker = unblocker_new(loop, db->url);
    db->advance = alarm_new(loop, advance, db);
    db->deadline = alarm_new(loop, give_up, db);
    return db;
}

void db_destroy(db_t **db)
{
    db_t *self = *db;
    if (!self) {
        return;
    }
    offload_destroy(&self->dial);
    disconnect(self);
    db_batch_destroy(&self->running);
    while (!STAILQ_EMPTY(&self->waiting)) {
        db_batch_t *batch = take_waiting(self);
        db_batch_destroy(&batch);
    }
    unblocker_destroy(&self->unblocker);
    alarm_destroy(&self->advance);
    alarm_destroy(&self->deadline);
    free(self->url);
    free(self);
    *db = NULL;
}

bool db_is_full(const db_t *db)
{
    return db->full;
}

size_t db_backlog(const db_t *db)
{
    return db->backlog;
}

void db_submit(db_t *db, db_batch_t **batch, db_done_fn *done, void *context)
{
    (*batch)->done = done;
    (*batch)->context = context;
    queue_enter(QUEUE_DATABASE, &(*batch)->ticket);
    (*batch)->continues = db->awaits_continuation;
    if (db->awaits_continuation) {
        db->awaits_continuation = false;
        STAILQ_INSERT_HEAD(&db->waiting, *batch, next);
    } else {
        STAILQ_INSERT_TAIL(&db->waiting, *batch, next);
    }
    *batch = NULL;
    db->backlog++;
    alarm_soon(db->advance);
}
