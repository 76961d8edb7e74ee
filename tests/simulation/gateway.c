#include "tests/simulation/gateway.h"

#include "common/api/task_view.h"
#include "common/base/text.h"
#include "common/bus/bus.h"
#include "common/db/task_reader.h"
#include "tests/simulation/platform/events.h"
#include "tests/simulation/platform/nodes.h"

enum {
    MAX_SENDINGS = 4,
    REPEAT_AFTER_MS = 700
};

typedef struct call call_t;

typedef struct {
    bus_t *engines;
    db_t *db;
    call_t **calls;
    size_t call_count;
} gateway_t;

struct call {
    gateway_t *gateway;
    Command *command;
    int sendings;
    replied_fn *on_reply; /* NULL once it is called */
    void *context;
};

typedef struct {
    const char *task_id;
    const task_reader_t *reader;
    read_fn *on_read;
    void *context;
} read_call_t;

static gateway_t gateways[MAX_MACHINES];

static gateway_t *own_gateway(void)
{
    return &gateways[simulation.node->machine->index];
}

static void finish(call_t *call, const Reply *reply)
{
    replied_fn *on_reply = call->on_reply;
    call->on_reply = NULL;
    if (on_reply) {
        on_reply(call->context, reply);
    }
}

static void on_envelope(void *context, UNUSED const char *peer, const Envelope *envelope)
{
    const gateway_t *gateway = context;
    for (size_t i = 0; i < envelope->n_replies; i++) {
        for (size_t j = 0; j < gateway->call_count; j++) {
            if (text_equal(gateway->calls[j]->command->id, envelope->replies[i]->command_id)) {
                finish(gateway->calls[j], envelope->replies[i]);
            }
        }
    }
}

static void send_command(void *context)
{
    call_t *call = context;
    gateway_t *gateway = own_gateway();
    if (call->sendings == 0) {
        ARENA_PUSH(simulation.arena, gateway->calls, gateway->call_count, call);
    }
    if (!call->on_reply || call->sendings == MAX_SENDINGS) {
        finish(call, NULL);
        return;
    }
    call->command->repeated = call->sendings++ > 0;
    /* Nothing may depend on the routing, so it is often wrong. */
    bool strays = call->command->repeated || chance(40);
    const char *key = strays ? world_new_id(simulation.world) : command_task_id(call->command);
    const char *engine = bus_route(gateway->engines, key);
    if (engine) {
        bus_send(gateway->engines, engine, call->command);
    }
    event_after(simulation.node, MS(REPEAT_AFTER_MS), send_command, call);
}

void gateway_ask(Command *command, replied_fn *on_reply, void *context)
{
    call_t *call = ARENA_NEW(simulation.arena, call_t);
    *call = (call_t){.command = command, .on_reply = on_reply, .context = context};
    event_after(any_machine(PROGRAM_GATEWAY)->node, between(1, MS(1)), send_command, call);
}

static void on_rows(void *context, db_outcome_t outcome)
{
    const read_call_t *reading = context;
    if (outcome == DB_OK) {
        const TaskAggregate *task = task_reader_tasks(reading->reader, simulation.arena)[0];
        reading->on_read(reading->context, task ? task_view(simulation.arena, task) : NULL);
    }
}

static void read_rows(void *context)
{
    read_call_t *reading = context;
    db_batch_t *batch = db_batch_new();
    db_add(batch, &DB_BEGIN_SNAPSHOT);
    reading->reader = task_reader_add(batch, &reading->task_id, 1, TASK_FAILURES_FROM_PROJECTION);
    db_add(batch, &DB_COMMIT);
    db_submit(own_gateway()->db, &batch, on_rows, reading);
}

void gateway_read(const char *task_id, read_fn *on_read, void *context)
{
    read_call_t *reading = ARENA_NEW(simulation.arena, read_call_t);
    *reading = (read_call_t){.task_id = task_id, .on_read = on_read, .context = context};
    event_after(any_machine(PROGRAM_GATEWAY)->node, between(1, MS(1)), read_rows, reading);
}

int gateway_main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_GATEWAY, "gateway", argc, argv);
    gateway_t *gateway = own_gateway();
    *gateway = (gateway_t){.db = db_new(service->loop, service->settings.database_url)};
    gateway->engines = bus_dial(service, BUS_DOOR_COMMANDS, service->settings.instance,
                                (bus_handlers_t){.on_envelope = on_envelope, .context = gateway});
    service_run(service, NULL, NULL);
    bus_destroy(&gateway->engines);
    db_destroy(&gateway->db);
    return 0;
}
