#include "tests/simulation/simulation.h"

#include "tests/simulation/agents.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/database/database.h"
#include "tests/simulation/platform/events.h"
#include "tests/simulation/platform/network.h"
#include "tests/simulation/platform/nodes.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FAULTY_MS = 15000,
    /* Longer than any clock is ahead, any frame is late and any silent client keeps its locks. */
    LONGEST_SETTLING_MS = 120000,
    SETTLING_STEP_MS = 500,
};

simulation_t simulation;

/* SplitMix64. */
static uint64_t next_random(void)
{
    uint64_t value = simulation.random += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

size_t pick(size_t count)
{
    return (size_t)(next_random() % count);
}

int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)pick((size_t)(most - least + 1));
}

bool chance(size_t percent)
{
    return pick(100) < percent;
}

bool mishap(size_t percent)
{
    return !simulation.calm && chance(percent);
}

void expect(bool holds, const char *format, ...)
{
    if (holds || simulation.violation[0]) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(simulation.violation, sizeof simulation.violation, format, arguments);
    va_end(arguments);
    trace("VIOLATION: %s", simulation.violation);
}

static void settle(void)
{
    simulation.calm = true;
    trace("the faults stop");
    faults_heal();
    const char *owed = "";
    for (int64_t ms = 0; owed && ms < LONGEST_SETTLING_MS; ms += SETTLING_STEP_MS) {
        events_run_for(SETTLING_STEP_MS);
        owed = checker_what_is_owed();
    }
    expect(!owed, "%s", owed);
    checker_finish();
}

const char *simulate(uint64_t seed, bool traces)
{
    simulation = (simulation_t){.seed = seed, .traces = traces, .random = seed};
    simulation.arena = arena_new();
    simulation.world = world_new(simulation.arena);
    simulation.lease_s = between(2, 4);
    workflows_invent();
    checker_begin();
    agents_begin();
    database_open();
    network_open();
    nodes_begin();
    users_begin();
    operator_begin();
    faults_begin();

    events_run_for(FAULTY_MS);
    settle();

    nodes_end();
    database_close();
    arena_destroy(&simulation.arena);
    return simulation.violation[0] ? simulation.violation : NULL;
}
