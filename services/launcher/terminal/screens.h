/* People's side of the terminals: each session's scroll-back, and the queries that read it or type.
 * A screen outlives its programs, so that a watcher sees one follow another. */
#pragma once

#include "common/bus/bus.h"
#include "services/launcher/terminal/pty.h"

typedef struct screens screens_t;
typedef struct screen screen_t;

/* The program behind a screen. */
typedef struct {
    /* Somebody is there, and counts as present until then. */
    void (*on_attended)(void *context, int64_t until_ms);
    void (*on_resized)(void *context, pty_size_t size);
    /* False, and nothing is taken, if too much input waits already. */
    bool (*on_typed)(void *context, const char *author, ProtobufCBinaryData bytes);
    void *context;
} screen_handlers_t;

screens_t *screens_new(struct event_base *loop, bus_t *bus);
/* Only after every program has left. */
void screens_destroy(screens_t **screens);
/* False if the query is not about a terminal. */
bool screens_answer(screens_t *screens, const char *engine, const Query *query);

/* The session's screen, which is live until screen_leave. NULL if another program has it. */
screen_t *screens_enter(screens_t *screens, const char *session_id, screen_handlers_t handlers);
/* Shows `farewell` on a line of its own. */
void screen_leave(screen_t **screen, const char *farewell);
void screen_show(screen_t *screen, const char *bytes, size_t size);
pty_size_t screen_size(const screen_t *screen);
