/* Plays the engine to a real launcher process over the real bus, so that a test can lose, repeat
 * and reorder messages at will. There is one at a time. */
#pragma once

#include "common/bus/bus.h"

typedef struct {
    arena_t *arena;
    const char *folder;
    pid_t launcher;
    bool grants_leases;
    bool acknowledges;
    Renewal *renewal; /* the latest */
    Report **reports; /* as they arrived, repeats included */
    size_t *frames;   /* the number of the frame that each came in */
    size_t report_count;
    size_t frame_count;
} stand_in_engine_t;

extern stand_in_engine_t engine;

/* The launcher is this same program: `main` calls this first. */
void engine_become_launcher_if_asked(int argc, char **argv);

/* Returns once the launcher has sent its first renewal. */
void engine_start(const char *lease_s, bool grants_leases);
/* Stops the launcher, which must exit cleanly. */
void engine_stop(void);

/* Runs the loop for one turn. It fails the test if that has gone on for too long. */
void engine_turn(void);
void engine_send(const void *message);
/* An Order of the current epoch, for the first execution of a session. `kind` is one of Order's. */
Order *engine_order(const char *session_id, int64_t generation, void *kind);
/* Waits for the session's first report of this kind whose number is above `after`. */
const Report *engine_await(const char *session_id, Report__KindCase kind, int64_t after);
