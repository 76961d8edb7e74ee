#include "tests/simulation/simulation.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"

enum {
    EVENTS_PER_RUN = 400,
    SETTLING_ROUNDS = 400
};

size_t pick(simulation_t *simulation, size_t count)
{
    simulation->random = simulation->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(simulation->random >> 33) % count;
}

bool chance(simulation_t *simulation, size_t percent)
{
    return pick(simulation, 100) < percent;
}

void transmit(simulation_t *simulation, size_t task, const void *message)
{
    if (simulation->calm || !chance(simulation, 5)) {
        packet_t packet = {task, proto_copy(simulation->arena, message)};
        ARENA_PUSH(simulation->arena, simulation->network, simulation->packet_count, packet);
    }
}

outcome_t *decide(simulation_t *simulation, size_t task, const input_t *input)
{
    const TaskAggregate *before = simulation->world->tasks[task];
    check_decision(simulation, task, input, before, world_try(simulation->world, task, input));
    outcome_t *outcome = world_decide(simulation->world, task, input);
    for (size_t i = 0; i < outcome->n_orders; i++) {
        transmit(simulation, task, outcome->orders[i]);
    }
    if (outcome->lookup) {
        transmit(simulation, task, outcome->lookup);
    }
    if (outcome->acknowledgement && (simulation->calm || chance(simulation, 90))) {
        launcher_take_acknowledgement(simulation, outcome->acknowledgement);
    }
    return outcome;
}

static void answer_lookup(simulation_t *simulation, size_t task, const PullRequestLookup *asked)
{
    PullRequestLookup *lookup = proto_copy(simulation->arena, asked);
    PullRequest *found = PROTO_NEW(simulation->arena, pull_request);
    found->task_repository_id = lookup->keys[0]->task_repository_id;
    found->pr_number = 1;
    found->state = chance(simulation, 40) ? PULL_REQUEST__STATE__MERGED : PULL_REQUEST__STATE__OPEN;
    PROTO_PUSH(simulation->arena, lookup, pull_requests, found);
    decide(simulation, task, &(input_t){.kind = INPUT_PULL_REQUESTS, .lookup = lookup});
}

static void deliver(simulation_t *simulation)
{
    bool overtakes = !simulation->calm && chance(simulation, 25);
    size_t index = overtakes ? pick(simulation, simulation->packet_count) : 0;
    packet_t packet = simulation->network[index];
    if (simulation->calm || !chance(simulation, 10)) {
        simulation->packet_count--;
        for (size_t i = index; i < simulation->packet_count; i++) {
            simulation->network[i] = simulation->network[i + 1];
        }
    }
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)packet.message)->descriptor;
    if (type == &order__descriptor) {
        launcher_obey(simulation, packet.task, packet.message);
    } else if (type == &report__descriptor) {
        decide(simulation, packet.task, &(input_t){.kind = INPUT_REPORT, .report = packet.message});
    } else {
        answer_lookup(simulation, packet.task, packet.message);
    }
}

/* A task in the step's line, else one in its feeder; WORLD_MAX_TASKS if there is none. */
static size_t next_in_line(const world_t *world, const Step *step)
{
    size_t next = WORLD_MAX_TASKS;
    for (size_t i = 0; i < WORLD_MAX_TASKS; i++) {
        const TaskRecord *record = world->tasks[i] ? world->tasks[i]->record : NULL;
        if (record && !record->archived_at && !record->admitted &&
            text_equal(record->workflow_step_id, step->id)) {
            return i;
        }
        if (record && record->pullable &&
            text_equal(record->workflow_step_id, step->pull_from_step_id)) {
            next = i;
        }
    }
    return next;
}

/* What the shell does after each commit. It offers slots without counting: the rules must. */
static void offer_slots(simulation_t *simulation)
{
    const world_t *world = simulation->world;
    for (bool progressed = true; progressed;) {
        progressed = false;
        for (size_t i = 0; i < world->workflow->n_steps; i++) {
            const Step *step = world->workflow->steps[i];
            size_t task = next_in_line(world, step);
            if (step->wip_limit && task < WORLD_MAX_TASKS) {
                input_t input = {.kind = INPUT_ADMISSION, .step_id = step->id};
                progressed = decide(simulation, task, &input)->n_events > 0 || progressed;
            }
        }
    }
    for (size_t task = 0; task < WORLD_MAX_TASKS; task++) {
        const TaskRecord *record = world->tasks[task] ? world->tasks[task]->record : NULL;
        if (record && record->admitted && record->queued_at) {
            decide(simulation, task, &(input_t){.kind = INPUT_LAUNCHER_SLOT});
        }
    }
}

static void let_time_pass(simulation_t *simulation)
{
    world_t *world = simulation->world;
    world->now_us += 3 * MICROSECONDS_PER_SECOND;
    for (size_t task = 0; task < WORLD_MAX_TASKS; task++) {
        const TaskRecord *record = world->tasks[task] ? world->tasks[task]->record : NULL;
        bool orphaned =
            record && record->launcher_epoch && record->launcher_epoch != world->launcher->epoch;
        if (orphaned || (record && record->wake_at && record->wake_at <= world->now_us)) {
            decide(simulation, task, &(input_t){.kind = INPUT_WAKE});
        }
    }
    for (size_t i = 0; i < simulation->process_count; i++) {
        launcher_repeat_reports(simulation, simulation->processes[i]);
    }
}

static void advance_some_agent(simulation_t *simulation)
{
    size_t first = pick(simulation, simulation->process_count);
    for (size_t i = 0; i < simulation->process_count; i++) {
        process_t *process = simulation->processes[(first + i) % simulation->process_count];
        if (process->alive) {
            launcher_advance(simulation, process);
            return;
        }
    }
}

static void random_event(simulation_t *simulation)
{
    size_t roll = pick(simulation, 200);
    if (roll < 110 && simulation->packet_count) {
        deliver(simulation);
    } else if (roll < 160 && simulation->process_count) {
        advance_some_agent(simulation);
    } else if (roll < 190) {
        act_as_user(simulation);
    } else if (roll < 199) {
        let_time_pass(simulation);
    } else {
        launcher_crash(simulation);
    }
}

static void settle(simulation_t *simulation)
{
    simulation->calm = true;
    for (int round = 0, quiet = 0; round < SETTLING_ROUNDS && quiet < 8; round++) {
        let_time_pass(simulation);
        offer_slots(simulation);
        for (size_t i = 0; i < simulation->process_count; i++) {
            launcher_advance(simulation, simulation->processes[i]);
        }
        quiet = simulation->packet_count ? 0 : quiet + 1;
        while (simulation->packet_count) {
            deliver(simulation);
            offer_slots(simulation);
        }
    }
}

void simulate(arena_t *arena, uint64_t seed)
{
    simulation_t simulation = {.world = world_new(arena),
                               .arena = arena,
                               .seed = seed,
                               .random = seed * 0x9E3779B97F4A7C15U};
    simulation.world->launcher->slots = 1 + (int32_t)pick(&simulation, 5);
    make_random_workflow(&simulation);
    for (int i = 0; i < EVENTS_PER_RUN; i++) {
        random_event(&simulation);
        offer_slots(&simulation);
        check_board(&simulation);
    }
    settle(&simulation);
    check_board(&simulation);
    check_settled(&simulation);
}
