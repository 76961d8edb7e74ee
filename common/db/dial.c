#include "common/db/dial.h"

#include "common/base/memory.h"

#include <stdlib.h>

typedef struct {
    char *url;
    dial_done_fn *done;
    PGconn *connection;
} attempt_t;

static void discard(void *state)
{
    attempt_t *attempt = state;
    PQfinish(attempt->connection);
    free(attempt->url);
    free(attempt);
}

static void connect_blocking(void *state)
{
    attempt_t *attempt = state;
    /* Whatever the URL says overrides the ones before it. */
    const char *const options[][2] = {
        {"fallback_application_name", "slipway"},
        {"target_session_attrs", "read-write"},
        {"connect_timeout", "3"},
        {"tcp_user_timeout", "15000"},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "5"},
        {"dbname", attempt->url},
        {"client_encoding", "UTF8"},
    };
    const char *keys[COUNT_OF(options) + 1] = {0};
    const char *values[COUNT_OF(options) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    attempt->connection = PQconnectdbParams(keys, values, 1);
}

static void hand_over(void *context, void *state)
{
    attempt_t *attempt = state;
    attempt->done(context, attempt->connection);
    attempt->connection = NULL;
    discard(attempt);
}

offload_t *dial_start(struct event_base *loop, const char *url, dial_done_fn *done, void *context)
{
    attempt_t *attempt = memory_new(sizeof *attempt);
    *attempt = (attempt_t){.url = memory_copy_text(url), .done = done};
    return offload_start(loop,
                         (offload_spec_t){connect_blocking, hand_over, discard, attempt, context});
}
