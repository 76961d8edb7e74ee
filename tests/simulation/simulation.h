/* The real engines, launchers and projectors in one process, on a model of everything around them.
 * One seed gives one run. tests/README.md says what is real and what is model.
 *
 * The functions that stand in for the product's own are given no context, so the run is a global.
 */
#pragma once

#include "tests/simulation/coverage.h"
#include "tests/unit/rules/world.h"

/* Some launchers have it, and some profiles need it. */
#define THE_LABEL "gpu"

typedef struct node node_t;

typedef struct {
    uint64_t seed;
    bool traces;
    arena_t *arena; /* lasts as long as the run */
    world_t *world; /* for its catalog */
    int64_t now_us; /* true time, which no service can read */
    uint64_t random;
    node_t *node; /* whose code is running, or NULL */
    int64_t event_count;
    uint64_t digest; /* of every event's time, to compare two runs */
    int64_t lease_s;
    bool calm; /* no more faults or requests, so that everything can settle */
    char violation[256];
} simulation_t;

extern simulation_t simulation;

/* In simulation.c. The first guarantee that the run broke, or NULL. */
const char *simulate(uint64_t seed, bool traces);
size_t pick(size_t count);
int64_t between(int64_t least, int64_t most);
bool chance(size_t percent);
/* Never true once the run is calm. */
bool mishap(size_t percent);
/* Unless it holds, the run ends after this event. */
void expect(bool holds, const char *format, ...) PRINTF_LIKE(2);

/* In trace.c */
void trace(const char *format, ...) PRINTF_LIKE(1);
void trace_message(const char *heading, const void *message);

/* In workflows.c */
void workflows_invent(void);
const Step *workflows_any_step(void);

/* In users.c, operator.c and faults.c. Each goes on until the run is calm. */
void users_begin(void);
void operator_begin(void);
void faults_begin(void);
void faults_heal(void);
