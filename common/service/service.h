/* What every service process has: its settings, its log, one event loop and a clean stop. */
#pragma once

#include "common/base/settings.h"

#include <event2/event.h>

typedef void service_stop_fn(void *context);

typedef struct {
    const char *name; /* gateway, workflow-engine, launcher or error-projector */
    program_t program;
    settings_t settings;
    struct event_base *loop;
    arena_t *arena; /* lives as long as the process */
    /* If set, how long to let events gather after each turn of the loop. */
    int64_t (*pause_us)(void *context);
    void *pause_context;
    bool stopping;
    bool hurried; /* by SIGINT or a second signal: work in progress gets no more time */
} service_t;

/* Reads the settings and makes the loop. It starts no thread. Exits on a mistake in the settings.
 */
service_t *service_new(program_t program, const char *name, int argc, char **argv);
void service_destroy(service_t **service);
/* Exits with "FLAG must `rule`" unless it holds. The value is not shown: it may be a secret. */
void service_insist(const service_t *service, bool holds, const char *flag, const char *rule);

/* Runs the loop until service_finish. SIGINT and SIGTERM call `on_stop`, which must lead to
 * service_finish; without one, they finish at once. */
void service_run(service_t *service, service_stop_fn *on_stop, void *context);
/* Ends the loop. The process then has a few seconds to exit, after which it is made to. */
void service_finish(service_t *service);
