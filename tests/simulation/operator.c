/* The operator, who pauses, drains and changes limits. No engine is told: each must find out. */
#include "common/base/proto.h"
#include "tests/simulation/database/database.h"
#include "tests/simulation/platform/events.h"

static int64_t longest_pause_ms;

static Control *add_control(Control__Action action)
{
    Control *control = PROTO_NEW(simulation.arena, control);
    control->id = world_new_id(simulation.world);
    control->action = action;
    PROTO_PUSH(simulation.arena, simulation.world->catalog, controls, control);
    return control;
}

static void pause_something(void)
{
    const Catalog *catalog = simulation.world->catalog;
    Control *control = add_control(CONTROL__ACTION__PAUSE);
    if (chance(70)) {
        control->workspace_id = catalog->workspaces[0]->id;
        control->agent_profile_id =
            chance(70) ? catalog->agent_profiles[pick(catalog->n_agent_profiles)]->id : "";
    }
    trace_message("the operator orders", control);
}

static void drain_a_launcher(void)
{
    Control *control = add_control(CONTROL__ACTION__DRAIN);
    control->launcher_id = any_machine(PROGRAM_LAUNCHER)->launcher_id;
    trace_message("the operator orders", control);
    REACHED(DRAINED);
}

static void lift_controls(void)
{
    simulation.world->catalog->n_controls = 0;
    trace("the operator lifts every pause and drain");
}

static void limit_workspace(void)
{
    Workspace *workspace = simulation.world->catalog->workspaces[0];
    workspace->max_live_agents = (int32_t)between(0, 3);
    trace("the workspace's limit is now %d", workspace->max_live_agents);
    database_recount_workspace();
}

static void raise_wip_limit(void)
{
    Step *step = (Step *)workflows_any_step();
    step->wip_limit += step->wip_limit > 0;
    trace("the limit of %s is now %d", step->name, step->wip_limit);
}

/* Some runs end with a pause in force, so that its tasks must say what holds them. */
static void finish(void)
{
    const Catalog *catalog = simulation.world->catalog;
    bool only_paused =
        catalog->n_controls == 1 && catalog->controls[0]->action == CONTROL__ACTION__PAUSE;
    if (!only_paused || chance(50)) {
        lift_controls();
    }
}

static void act(UNUSED void *context)
{
    static void (*const CHANGES[])(void) = {pause_something, drain_a_launcher, limit_workspace,
                                            limit_workspace, raise_wip_limit};
    Catalog *catalog = simulation.world->catalog;
    /* A change takes the catalog's lock, so it waits for the batches that share it. */
    if (database_shares_catalog()) {
        event_after(NULL, MS(7), act, NULL);
        return;
    }
    catalog->deployment->catalog_revision++;
    if (simulation.calm) {
        finish();
        return;
    }
    if (catalog->n_controls && chance(60)) {
        lift_controls();
    } else {
        CHANGES[pick(COUNT_OF(CHANGES))]();
    }
    event_after(NULL, between(1, MS(longest_pause_ms)), act, NULL);
}

void operator_begin(void)
{
    longest_pause_ms = between(2000, 8000);
    if (chance(70)) {
        event_after(NULL, between(1, MS(longest_pause_ms)), act, NULL);
    }
}
