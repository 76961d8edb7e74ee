/* A frame of the bus is unpacked, and its Reports and Commands go through the rules, about a task
 * in mid-launch. A decision never changes the task that it was given, and a refusal changes
 * nothing. Seeds are Envelopes in JSON, so that people can read them. */
#include "common/api/task_view.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/envelope.h"
#include "common/failure/failure.h"
#include "tests/fuzz/envelopes.h"
#include "tests/unit/rules/world.h"

enum {
    MAX_DECISIONS = 32
};

static void check_framing(arena_t *arena, const Envelope *envelope)
{
    expect_valid_json(arena, envelope);
    buffer_t frame = {0};
    for (size_t i = 0; i < envelope->n_reports; i++) {
        bool appended = envelope_append(&frame, envelope->reports[i]);
        assert(appended);
    }
    const Envelope *joined = proto_unpack(
        arena, &envelope__descriptor, (ProtobufCBinaryData){frame.size, (uint8_t *)frame.bytes});
    assert(joined->n_reports == envelope->n_reports);
    for (size_t i = 0; i < envelope->n_reports; i++) {
        assert(proto_equal(joined->reports[i], envelope->reports[i]));
    }
    buffer_free(&frame);
}

static void decide(world_t *world, size_t task, const input_t *input)
{
    arena_t *arena = world->arena;
    const TaskAggregate *before = world->tasks[task];
    const TaskAggregate *copy = before ? proto_copy(arena, before) : NULL;
    const outcome_t *outcome = world_decide(world, task, input);
    assert(!before || proto_equal(before, copy));
    if (outcome->problem) {
        expect_clear_refusal(outcome->problem);
        assert(outcome->task == before && !outcome->n_orders && !outcome->n_entries);
    } else if (outcome->task) {
        expect_valid_json(arena, task_view(arena, outcome->task));
        assert(!before || outcome->task->record->revision >= before->record->revision);
    }
    for (size_t i = 0; i < outcome->n_failure_states; i++) {
        assert(strlen(outcome->failure_states[i]->message) <= FAILURE_MAX_MESSAGE_BYTES);
        assert(strlen(outcome->failure_states[i]->details) <= FAILURE_MAX_DETAILS_BYTES);
    }
}

/* No fuzzer would guess a stamp, so a Report without one gets the current one. */
static void take_report(world_t *world, Report *report)
{
    const TaskAggregate *task = world->tasks[0];
    if (!report->stamp && task->n_sessions) {
        const Report *next = world_report(world, 0, task->n_sessions - 1, "ready", "{}");
        report->stamp = next->stamp;
        report->number = next->number;
    }
    if (report->stamp) {
        decide(world, 0, &(input_t){.kind = INPUT_REPORT, .report = report});
    }
}

static void take_command(world_t *world, Command *command)
{
    if (!command_task_id(command)) {
        return;
    }
    const Command *model = world_command(world, 0, "archive_task", "{}");
    command->id = model->id;
    command->actor = command->actor ? command->actor : model->actor;
    bool creates = command->request_case == COMMAND__REQUEST_CREATE_TASK;
    if (command->request_case == COMMAND__REQUEST_RECOVER_TASK && world->tasks[0]->n_failures) {
        RecoverTaskRequest *request = command->recover_task;
        request->error_stamp = text_or(request->error_stamp, world->tasks[0]->failures[0]->stamp);
    }
    world->tasks[1] = NULL;
    decide(world, creates ? 1 : 0, &(input_t){.kind = INPUT_COMMAND, .command = command});
}

static void apply(arena_t *arena, const Envelope *envelope)
{
    world_t *world = world_new(arena);
    world_add_kanban(world);
    world_ask(world, 0, "create_task",
              "{\"description\": \"fix it\", \"start_agent\": true,"
              " \"repositories\": [{\"repository_id\": \"api\"}]}");
    for (size_t i = 0; i < MAX_DECISIONS && world->tasks[0]; i++) {
        if (i < envelope->n_reports) {
            take_report(world, envelope->reports[i]);
        }
        if (i < envelope->n_commands && world->tasks[0]) {
            take_command(world, envelope->commands[i]);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    const Envelope *envelope = envelope_unpack_warily(arena, frame_of_input(arena, bytes, size));
    if (envelope) {
        check_framing(arena, envelope);
        apply(arena, envelope);
    }
    arena_destroy(&arena);
    return 0;
}
