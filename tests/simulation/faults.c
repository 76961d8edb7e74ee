/* What goes wrong, at random moments. */
#include "tests/simulation/database/database.h"
#include "tests/simulation/platform/events.h"
#include "tests/simulation/platform/network.h"

enum {
    LARGEST_CLOCK_ERROR_MS = 20000
};

static int64_t longest_pause_ms;
static bool a_launcher_is_gone;

static machine_t *any_replica(void)
{
    return any_machine(PROGRAM_ENGINE | PROGRAM_LAUNCHER | PROGRAM_PROJECTOR);
}

/* Brief, or about as long as a lease, or far longer. */
static int64_t any_duration_ms(void)
{
    int64_t lease_ms = simulation.lease_s * 1000;
    return chance(40) ? between(100, 800) : between(lease_ms / 2, lease_ms * (chance(80) ? 2 : 4));
}

static void review_network(UNUSED void *context)
{
    network_changed();
}

static int64_t disturb_network_for(int64_t duration_ms)
{
    network_changed();
    event_after(NULL, MS(duration_ms), review_network, NULL);
    return simulation.now_us + MS(duration_ms);
}

static void crash(void)
{
    machine_t *machine = any_replica();
    REACHED_IF(machine->program == PROGRAM_ENGINE, ENGINE_CRASHED);
    REACHED_IF(machine->program == PROGRAM_LAUNCHER, LAUNCHER_CRASHED);
    REACHED_IF(machine->program == PROGRAM_PROJECTOR, PROJECTOR_CRASHED);
    node_kill(machine->node, any_duration_ms());
}

static void lose_launcher(void)
{
    if (!a_launcher_is_gone) {
        machine_t *machine = any_machine(PROGRAM_LAUNCHER);
        REACHED(LAUNCHER_GONE);
        a_launcher_is_gone = machine->gone = true;
        node_kill(machine->node, 0);
    }
}

static void shut_down(void)
{
    REACHED(SHUT_DOWN);
    node_stop(any_replica()->node);
}

static void freeze(void)
{
    machine_t *machine = any_replica();
    if (machine->node->frozen_until_us <= simulation.now_us) {
        machine->node->frozen_until_us = disturb_network_for(any_duration_ms());
        trace("%s freezes until %.3f", machine->name, (double)machine->node->frozen_until_us / 1e6);
        REACHED(FROZEN);
    }
}

/* From some or all of the others, in one direction or both. */
static void partition(void)
{
    machine_t *machine = any_replica();
    int64_t until_us = disturb_network_for(any_duration_ms());
    size_t percent = chance(50) ? 100 : 50;
    trace("%s is cut off until %.3f", machine->name, (double)until_us / 1e6);
    for (size_t i = 0; i < machine_count; i++) {
        if (chance(percent)) {
            machine->cut_from_until_us[i] = until_us;
        }
        if (chance(percent)) {
            machines[i].cut_from_until_us[machine->index] = until_us;
        }
    }
}

static void cut_from_database(void)
{
    machine_t *machine = any_machine(PROGRAM_ENGINE | PROGRAM_PROJECTOR);
    trace("%s cannot reach the database", machine->name);
    machine->cut_from_database_until_us = simulation.now_us + MS(any_duration_ms());
}

static void restart_database(void)
{
    REACHED(DATABASE_RESTARTED);
    database_restart(any_duration_ms() / 2);
}

static void jump_clock(void)
{
    REACHED(CLOCK_JUMPED);
    any_replica()->wall_error_us = between(-MS(LARGEST_CLOCK_ERROR_MS), MS(LARGEST_CLOCK_ERROR_MS));
}

static void strike(UNUSED void *context)
{
    static void (*const FAULTS[])(void) = {
        crash,     crash,     crash,      lose_launcher,     shut_down,
        freeze,    freeze,    jump_clock, cut_from_database, restart_database,
        partition, partition, jump_clock};
    if (!simulation.calm) {
        FAULTS[pick(COUNT_OF(FAULTS))]();
        event_after(NULL, between(1, MS(longest_pause_ms)), strike, NULL);
    }
}

void faults_begin(void)
{
    a_launcher_is_gone = false;
    longest_pause_ms = between(1000, 6000);
    event_after(NULL, between(MS(100), MS(longest_pause_ms)), strike, NULL);
}

/* Freezes and partitions end by themselves. */
void faults_heal(void)
{
    for (size_t i = 0; i < machine_count; i++) {
        machines[i].wall_error_us = 0;
    }
}
