#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/task_rows.h"

static const char TASK_ID[] = "task";

/* Through the descriptor, so that a field that is added later is covered too. */
static void *with_every_scalar(arena_t *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = proto_new(arena, type);
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        void *value = proto_field(message, field);
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            *(const char **)value = text_equal(field->name, "task_id") ? TASK_ID : field->name;
        } else if (field->type == PROTOBUF_C_TYPE_INT64) {
            *(int64_t *)value = field->id;
        } else if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            *(int32_t *)value = 1;
        }
    }
    return message;
}

static TaskAggregate *new_task(arena_t *arena)
{
    TaskAggregate *task = PROTO_NEW(arena, task_aggregate);
    task->record = PROTO_NEW(arena, task_record);
    task->record->id = TASK_ID;
    return task;
}

static SessionRecord *add_session(arena_t *arena, TaskAggregate *task, int64_t created_at)
{
    SessionRecord *session = with_every_scalar(arena, &session_record__descriptor);
    session->id = arena_printf(arena, "session %zu", task->n_sessions);
    session->created_at = created_at;
    PROTO_PUSH(arena, task, sessions, session);
    return session;
}

static Prompt *add_prompt(arena_t *arena, TaskAggregate *task, int64_t seq)
{
    Prompt *prompt = with_every_scalar(arena, &prompt__descriptor);
    prompt->id = arena_printf(arena, "prompt %zu", task->n_prompts);
    prompt->seq = seq;
    prompt->held = false;
    PROTO_PUSH(arena, task, prompts, prompt);
    return prompt;
}

/* The other rows come back in reverse, since the database promises no order. */
static void assert_read_as_stored(arena_t *arena, const TaskAggregate *task)
{
    task_layout_t layout = task_layout(arena, task);
    TaskAggregate *read = PROTO_NEW(arena, task_aggregate);
    read->record = task_row_pack(arena, task->record, &layout);
    for (size_t i = layout.n_other_sessions; i-- > 0;) {
        const SessionRow *row = session_pack(arena, layout.other_sessions[i]);
        PROTO_PUSH(arena, read, sessions, session_unpack(arena, row));
    }
    for (size_t i = layout.n_other_prompts; i-- > 0;) {
        PROTO_PUSH(arena, read, prompts, layout.other_prompts[i]);
    }
    task_row_unpack(arena, read);
    assert_true(proto_equal(read, task));
}

static void a_task_is_read_as_it_was_stored(void **state)
{
    TaskAggregate *task = new_task(*state);
    assert_read_as_stored(*state, task);
    for (int64_t seq = 0; seq < 4; seq++) {
        add_prompt(*state, task, seq);
        assert_read_as_stored(*state, task);
        SessionRecord *session = add_session(*state, task, seq);
        PROTO_PUSH(*state, session, permissions, PROTO_NEW(*state, pending_permission));
        assert_read_as_stored(*state, task);
    }
}

static void the_first_session_stays_first_though_a_clock_was_behind(void **state)
{
    TaskAggregate *task = new_task(*state);
    add_session(*state, task, 30);
    add_session(*state, task, 10);
    add_session(*state, task, 20);
    assert_read_as_stored(*state, task);
}

static bool is_on_row(arena_t *arena, const TaskAggregate *task)
{
    assert_read_as_stored(arena, task);
    return task_layout(arena, task).first_prompt != NULL;
}

static void a_prompt_that_is_long_or_that_statements_look_for_has_its_own_row(void **state)
{
    TaskAggregate *task = new_task(*state);
    Prompt *prompt = add_prompt(*state, task, 1);
    prompt->origin = PROMPT__ORIGIN__WORKFLOW;
    assert_true(is_on_row(*state, task));

    prompt->transcribed = false;
    assert_false(is_on_row(*state, task));
    prompt->transcribed = true;

    prompt->held = true;
    assert_false(is_on_row(*state, task));
    prompt->held = false;

    prompt->text = arena_printf(*state, "%2000s", "long");
    assert_false(is_on_row(*state, task));
}

/* A field that changed its number would be lost from stored tasks. Only add to these. */
static void stored_fields_keep_their_numbers(void **state)
{
    static const char *const STORED[] = {
        "SessionRecord: id=1 task_id=2 agent_profile_id=3 model=4 mode=5 config_options=6"
        " plan_mode=7 created_at=8 ended_at=9 phase=10 execution_number=11 launcher_epoch=12"
        " reports_applied=13 prompt_generation=14 grant_nonce=15 cancelling=16 permissions=17"
        " conversation=18 prompted=19 saw_description=20 parks=21 interrupted=22 stop_reason=23"
        " turn_step_id=24 terminal=25 lost_description=26 granted_prompt_id=27 asked_at=50"
        " cleared_at=51 assigned_at=52 prepared_at=53 granted_at=54 answered_at=55 finished_at=56",
        "PendingPermission: message_id=1 choices=2 answer=3",
        "Prompt: id=1 task_id=2 session_id=3 seq=4 origin=5 text=6 author=7 trigger_owed=8"
        " transcribed=9 pinned=10 describes=11 composed=12 held=13",
    };
    const ProtobufCMessageDescriptor *types[] = {
        &session_record__descriptor, &pending_permission__descriptor, &prompt__descriptor};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const char *numbers = arena_printf(*state, "%s:", types[i]->short_name);
        for (size_t j = 0; j < types[i]->n_fields; j++) {
            const ProtobufCFieldDescriptor *field = &types[i]->fields[j];
            numbers = arena_printf(*state, "%s %s=%u", numbers, field->name, field->id);
        }
        assert_string_equal(numbers, STORED[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_task_is_read_as_it_was_stored),
        ARENA_TEST(the_first_session_stays_first_though_a_clock_was_behind),
        ARENA_TEST(a_prompt_that_is_long_or_that_statements_look_for_has_its_own_row),
        ARENA_TEST(stored_fields_keep_their_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
