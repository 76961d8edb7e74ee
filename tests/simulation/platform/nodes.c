/* Each process is its service's own `main`, on a fiber that rests in service_run. Killing one cuts
 * it off from everything and then lets `main` return, so that the sanitizers see its clean-up. */
#include "tests/simulation/platform/nodes.h"

#include "tests/simulation/agents.h"
#include "tests/simulation/gateway.h"
#include "tests/simulation/platform/events.h"
#include "tests/simulation/platform/network.h"

/* The services' main functions, which CMakeLists.txt renames. */
int engine_main(int argc, char **argv);
int launcher_main(int argc, char **argv);
int projector_main(int argc, char **argv);

machine_t machines[MAX_MACHINES];
size_t machine_count;

static node_t **nodes;
static size_t node_count;
static char *no_arguments[] = {"simulation", NULL};

service_t *service_new(program_t program, const char *name, int argc, char **argv)
{
    node_t *node = simulation.node;
    settings_t settings = settings_read(program, name, argc, argv);
    settings.instance = node->machine->name;
    settings.database_url = "dbname=simulated";
    settings.launcher_dir = "/nonexistent";
    settings.gateway_url = "http://simulated"; /* or the launcher would listen for its agents */
    settings.launcher_slots = node->machine->slots;
    settings.launcher_labels = node->machine->has_label ? THE_LABEL : "";
    settings.lease_s = simulation.lease_s;
    settings.cancel_timeout_s = 1;
    settings.start_timeout_s = 3;
    settings.checkout_retention_s = 5;
    settings.archive_retention_s = 0;
    settings.shutdown_grace_s = 2;
    settings.max_automatic_starts = 3;
    node->service = (service_t){
        .program = program, .name = name, .settings = settings, .arena = simulation.arena};
    return &node->service;
}

void service_destroy(service_t **service)
{
    *service = NULL;
}

void service_run(UNUSED service_t *service, service_stop_fn *on_stop, void *context)
{
    node_t *node = simulation.node;
    node->on_stop = on_stop;
    node->stop_context = context;
    while (node->alive) {
        fiber_wait(node->fiber);
    }
    simulation.node = node;
}

void service_finish(UNUSED service_t *service)
{
    node_kill(simulation.node, between(100, 1500));
}

static void run_main(void *context)
{
    node_t *node = context;
    simulation.node = node;
    trace("starts");
    if (node->machine->program == PROGRAM_ENGINE) {
        engine_main(1, no_arguments);
    } else if (node->machine->program == PROGRAM_LAUNCHER) {
        launcher_main(1, no_arguments);
    } else if (node->machine->program == PROGRAM_PROJECTOR) {
        projector_main(1, no_arguments);
    } else {
        gateway_main(1, no_arguments);
    }
}

static void on_returned(void *context)
{
    node_t *node = context;
    fiber_destroy(&node->fiber);
}

static void start(void *context)
{
    machine_t *machine = context;
    if (machine->gone) {
        return;
    }
    node_t *node = ARENA_NEW(simulation.arena, node_t);
    *node = (node_t){.machine = machine, .alive = true};
    node->fiber = fiber_new(NULL, run_main, on_returned, node);
    machine->node = node;
    ARENA_PUSH(simulation.arena, nodes, node_count, node);
}

void node_kill(node_t *node, int64_t restart_ms)
{
    if (!node->alive) {
        return;
    }
    trace("%s ends", node->machine->name);
    node->alive = false;
    fiber_wake(node->fiber);
    agents_kill_all(node);
    network_changed();
    event_after(NULL, MS(restart_ms), start, node->machine);
}

static void on_signal(void *context)
{
    node_t *node = context;
    node->service.hurried = node->service.stopping || chance(30);
    node->service.stopping = true;
    if (node->on_stop) {
        node->on_stop(node->stop_context);
    } else {
        service_finish(&node->service);
    }
}

void node_stop(node_t *node)
{
    event_after(node, 0, on_signal, node);
}

machine_t *any_machine(unsigned programs)
{
    machine_t *machine = NULL;
    do {
        machine = &machines[pick(machine_count)];
    } while (!(machine->program & programs));
    return machine;
}

static void add_machines(program_t program, const char *kind, int64_t count)
{
    for (int i = 1; i <= count; i++) {
        machine_t *machine = &machines[machine_count];
        *machine = (machine_t){.index = machine_count++, .program = program};
        machine->name = arena_printf(simulation.arena, "%s-%d", kind, i);
        machine->monotonic_start_us = between(MS(1), MS(100000));
        /* Any two differ by at most the 2% that leases allow for. */
        machine->drift_ppm = between(-9900, 9900);
        machine->launcher_id = world_new_id(simulation.world);
        machine->slots = (int32_t)between(1, 3);
        machine->has_label = chance(65);
        start(machine);
    }
}

void nodes_begin(void)
{
    nodes = NULL;
    node_count = 0;
    machine_count = 0;
    add_machines(PROGRAM_ENGINE, "engine", between(2, 3));
    add_machines(PROGRAM_LAUNCHER, "launcher", between(2, 3));
    add_machines(PROGRAM_PROJECTOR, "projector", 2);
    add_machines(PROGRAM_GATEWAY, "gateway", 2);
}

void nodes_end(void)
{
    events_drop_all();
    for (size_t i = 0; i < node_count; i++) {
        nodes[i]->alive = false;
        if (nodes[i]->fiber) {
            fiber_wake(nodes[i]->fiber);
        }
    }
    events_run_all();
}
