#include "common/db/dial.h"

#include "common/base/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct dial {
    char *url;
    dial_done_fn *done;
    void *context;
    struct event *ended;
    int bell;
    _Atomic(PGconn *) connection;
    atomic_int owners; /* the loop and the thread */
};

static void release(dial_t *dial)
{
    if (atomic_fetch_sub(&dial->owners, 1) == 1) {
        PQfinish(dial->connection);
        close(dial->bell);
        free(dial->url);
        free(dial);
    }
}

static void *connect_and_ring(void *context)
{
    dial_t *dial = context;
    /* Whatever the URL says overrides the ones before it. */
    const char *const options[][2] = {
        {"fallback_application_name", "slipway"},
        {"target_session_attrs", "read-write"},
        {"connect_timeout", "3"},
        {"tcp_user_timeout", "15000"},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "5"},
        {"dbname", dial->url},
        {"client_encoding", "UTF8"},
    };
    const char *keys[COUNT_OF(options) + 1] = {0};
    const char *values[COUNT_OF(options) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    dial->connection = PQconnectdbParams(keys, values, 1);
    eventfd_write(dial->bell, 1);
    release(dial);
    return NULL;
}

static void on_ended(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    dial_t *dial = context;
    dial->done(dial->context, atomic_exchange(&dial->connection, NULL));
}

/* Signals are the loop's, so the thread blocks them all. */
static bool start_thread(dial_t *dial)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, connect_and_ring, dial) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
    }
    return started;
}

dial_t *dial_start(struct event_base *loop, const char *url, dial_done_fn *done, void *context)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        return NULL;
    }
    dial_t *dial = memory_new(sizeof *dial);
    dial->url = memory_copy_text(url);
    dial->done = done;
    dial->context = context;
    dial->bell = bell;
    dial->ended = event_new(loop, bell, EV_READ, on_ended, dial);
    event_add(dial->ended, NULL);
    dial->owners = 2;
    if (!start_thread(dial)) {
        dial->owners = 1;
        dial_destroy(&dial);
    }
    return dial;
}

void dial_destroy(dial_t **dial)
{
    if (*dial) {
        event_free((*dial)->ended);
        release(*dial);
        *dial = NULL;
    }
}
