#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/causes.h"
#include "common/failure/failure.h"

#include <string.h>

#define FACTS(cause, stage)                                                                        \
    facts_of(*state, FAILURE_FACTS__CAUSE__##cause, FAILURE_FACTS__STAGE__##stage)

static const char ROW[] = "01900000-0000-7000-8000-000000000001";
static const char SESSION[] = "01900000-0000-7000-8000-000000000002";
static const failure_context_t CONTEXT = {
    .repository_name = "billing", .profile_name = "coder", .session_id = SESSION};

static FailureFacts *facts_of(arena_t *arena, int cause, int stage)
{
    FailureFacts *facts = PROTO_NEW(arena, failure_facts);
    facts->cause = cause;
    facts->stage = stage;
    return facts;
}

static const char *actions_of(arena_t *arena, const FailureFacts *facts,
                              const failure_context_t *context)
{
    const Failure *failure = failure_describe(arena, facts, context);
    buffer_t names = {0};
    for (size_t i = 0; i < failure->n_recovery_actions; i++) {
        buffer_printf(&names, "%s%s", i ? " " : "", failure->recovery_actions[i]);
    }
    return buffer_finish(&names, arena);
}

/* Every cause at every stage, and one of each that this version lacks. Ends with NULL. */
static Failure **every_failure(arena_t *arena, const char *name)
{
    failure_context_t context = {.repository_name = name, .profile_name = name};
    Failure **failures = NULL;
    size_t count = 0;
    const ProtobufCEnumDescriptor *causes = &failure_facts__cause__descriptor;
    for (unsigned i = 0; i <= causes->n_values; i++) {
        int cause =
            i < causes->n_values ? causes->values[i].value : causes->values[i - 1].value + 1;
        for (int stage = 0; stage <= (int)failure_facts__stage__descriptor.n_values; stage++) {
            FailureFacts *facts = facts_of(arena, cause, stage);
            facts->ref = facts->known_agent = facts->task_repository_id = name;
            ARENA_PUSH(arena, failures, count, failure_describe(arena, facts, &context));
        }
    }
    ARENA_PUSH(arena, failures, count, NULL);
    return failures;
}

static void a_missing_base_is_the_tasks_and_names_its_branch_and_row(void **state)
{
    FailureFacts *facts = FACTS(BRANCH_NOT_FOUND, RESOLVE);
    facts->ref = "release/2";
    facts->task_repository_id = ROW;

    const Failure *failure = failure_describe(*state, facts, &CONTEXT);

    assert_int_equal(failure->scope, FAILURE__SCOPE__TASK);
    assert_int_equal(failure->category, FAILURE__CATEGORY__BASE_BRANCH_MISSING);
    assert_string_equal(failure->cause, "branch_not_found");
    assert_string_equal(failure->message,
                        "base branch \"release/2\" does not exist in repository \"billing\"");
    assert_string_equal(failure->resource, "billing");
    assert_string_equal(failure->task_repository_id, ROW);
    assert_string_equal(failure->session_id, "");
    assert_string_equal(actions_of(*state, facts, &CONTEXT), "retry_default pick_base_branch");
}

static void branch_actions_need_a_row(void **state)
{
    FailureFacts *facts = FACTS(REPOSITORY_EMPTY, RESOLVE);
    assert_string_equal(actions_of(*state, facts, &CONTEXT), "retry_launch");
    facts->task_repository_id = ROW;
    assert_string_equal(actions_of(*state, facts, &CONTEXT), "pick_base_branch retry_launch");
}

static void other_actions_are_offered_only_when_they_can_work(void **state)
{
    failure_context_t able = {.review_can_end = true, .stranded = true};
    assert_string_equal(actions_of(*state, FACTS(PR_ALREADY_CLOSED, ADMISSION), &CONTEXT), "");
    assert_string_equal(actions_of(*state, FACTS(PR_ALREADY_CLOSED, ADMISSION), &able),
                        "mark_review_done");
    assert_string_equal(actions_of(*state, FACTS(LAUNCHER_LOST, TURN), &CONTEXT), "retry_launch");
    assert_string_equal(actions_of(*state, FACTS(LAUNCHER_LOST, TURN), &able),
                        "retry_launch start_afresh");
}

static void the_stage_tells_gits_fault_from_the_agents(void **state)
{
    const Failure *git = failure_describe(*state, FACTS(AUTHENTICATION_REQUIRED, FETCH), &CONTEXT);
    assert_int_equal(git->category, FAILURE__CATEGORY__WORKSPACE_CHECKOUT_FAILED);
    assert_int_equal(git->scope, FAILURE__SCOPE__TASK);
    assert_string_equal(git->resource, "billing");

    const Failure *agent =
        failure_describe(*state, FACTS(AUTHENTICATION_REQUIRED, PROMPT), &CONTEXT);
    assert_int_equal(agent->category, FAILURE__CATEGORY__GENERIC_LAUNCH_FAILURE);
    assert_int_equal(agent->scope, FAILURE__SCOPE__SESSION);
    assert_string_equal(agent->session_id, SESSION);
    assert_string_equal(agent->resource, "coder");
}

static void a_shared_cause_or_the_lack_of_a_session_gives_task_scope(void **state)
{
    failure_context_t none = {0};
    assert_int_equal(failure_describe(*state, FACTS(AGENT_EXITED, TURN), &none)->scope,
                     FAILURE__SCOPE__TASK);
    assert_int_equal(failure_describe(*state, FACTS(AUTOMATION_LOOP, ADMISSION), &CONTEXT)->scope,
                     FAILURE__SCOPE__TASK);
    assert_int_equal(failure_describe(*state, FACTS(CHECKOUT_MISSING, TURN), &CONTEXT)->scope,
                     FAILURE__SCOPE__TASK);
}

static void a_known_agent_gets_its_own_hints(void **state)
{
    FailureFacts *sign_in = FACTS(AUTHENTICATION_REQUIRED, HANDSHAKE);
    FailureFacts *install = FACTS(COMMAND_NOT_FOUND, SPAWN);
    assert_null(strstr(failure_describe(*state, sign_in, &CONTEXT)->hint, "codex"));
    sign_in->known_agent = install->known_agent = "codex";
    assert_non_null(
        strstr(failure_describe(*state, sign_in, &CONTEXT)->hint, "`codex-acp cli login`"));
    assert_non_null(strstr(failure_describe(*state, install, &CONTEXT)->hint, "/codex-acp`"));
}

static void details_give_the_stage_and_the_numbers(void **state)
{
    FailureFacts *facts = FACTS(SETUP_FAILED, SETUP);
    facts->exit_code = 3;
    assert_string_equal(
        failure_describe(*state, facts, &CONTEXT)->details,
        "It happened while running the set-up command. The process exited with status 3.");
}

static void every_cause_has_a_row_and_every_row_can_be_reached(void **state)
{
    bool *reached = ARENA_ARRAY(*state, bool, FAILURE_CAUSE_COUNT);
    for (unsigned i = 0; i < failure_facts__cause__descriptor.n_values; i++) {
        FailureFacts__Cause cause = failure_facts__cause__descriptor.values[i].value;
        bool has_row = false;
        for (unsigned stage = 0; stage < failure_facts__stage__descriptor.n_values; stage++) {
            const failure_cause_t *row = failure_cause_find(cause, stage);
            reached[row - FAILURE_CAUSES] = true;
            has_row = has_row || row->cause == cause;
        }
        assert_true(has_row);
    }
    assert_null(memchr(reached, false, FAILURE_CAUSE_COUNT));
}

static void a_failure_without_names_has_no_gaps(void **state)
{
    for (Failure **failure = every_failure(*state, " "); *failure; failure++) {
        assert_null(strpbrk((*failure)->message, "\"{}"));
        assert_null(strstr((*failure)->message, "  "));
        assert_false(text_blank((*failure)->cause) || text_blank((*failure)->hint));
        assert_string_equal((*failure)->resource, "");
    }
}

static void names_like_credentials_or_paths_appear_nowhere(void **state)
{
    static const char *const NAMES[] = {
        "/home/hunter2/app",         "~/hunter2",       "../hunter2",
        "copy of /srv/hunter2",      "C:\\hunter2",     "file:///hunter2",
        "https://me:hunter2@host/a", "me:hunter2@host", "token=hunter2",
        "fix/ghp_hunter2hunter2",
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        for (Failure **failure = every_failure(*state, NAMES[i]); *failure; failure++) {
            ProtobufCBinaryData packed = proto_pack(*state, *failure);
            assert_null(memmem(packed.data, packed.len, "hunter2", strlen("hunter2")));
        }
    }
}

static void long_or_unprintable_names_leave_a_valid_message_within_its_limit(void **state)
{
    buffer_t name = {0};
    buffer_append_text(&name, "\x1B[2J{ref}%s\xFF");
    while (name.size < FAILURE_MAX_DETAILS_BYTES) {
        buffer_append_text(&name, "€");
    }
    for (Failure **failure = every_failure(*state, buffer_finish(&name, *state)); *failure;
         failure++) {
        const char *message = (*failure)->message;
        assert_in_range(strlen(message), 1, FAILURE_MAX_MESSAGE_BYTES);
        assert_int_equal(text_valid_prefix(message, strlen(message)), strlen(message));
        assert_false(text_has_control(message));
    }
}

static void a_fault_of_the_machine_names_the_launcher(void **state)
{
    failure_context_t context = CONTEXT;
    context.launcher_id = ROW;
    context.launcher_name = "dock-1";
    const Failure *full = failure_describe(*state, FACTS(DISK_FULL, FETCH), &context);
    const Failure *denied = failure_describe(*state, FACTS(PERMISSION_DENIED, FETCH), &context);
    const Failure *absent = failure_describe(*state, FACTS(COMMAND_NOT_FOUND, SPAWN), &context);
    assert_string_equal(full->resource, "dock-1");
    assert_string_equal(full->launcher_id, ROW);
    assert_int_equal(full->resource_kind, FAILURE__RESOURCE_KIND__LAUNCHER);
    assert_string_equal(denied->launcher_id, "");
    assert_int_equal(denied->resource_kind, FAILURE__RESOURCE_KIND__REPOSITORY);
    assert_int_equal(absent->resource_kind, FAILURE__RESOURCE_KIND__AGENT_PROFILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_missing_base_is_the_tasks_and_names_its_branch_and_row),
        ARENA_TEST(branch_actions_need_a_row),
        ARENA_TEST(a_fault_of_the_machine_names_the_launcher),
        ARENA_TEST(other_actions_are_offered_only_when_they_can_work),
        ARENA_TEST(the_stage_tells_gits_fault_from_the_agents),
        ARENA_TEST(a_shared_cause_or_the_lack_of_a_session_gives_task_scope),
        ARENA_TEST(a_known_agent_gets_its_own_hints),
        ARENA_TEST(details_give_the_stage_and_the_numbers),
        ARENA_TEST(every_cause_has_a_row_and_every_row_can_be_reached),
        ARENA_TEST(a_failure_without_names_has_no_gaps),
        ARENA_TEST(names_like_credentials_or_paths_appear_nowhere),
        ARENA_TEST(long_or_unprintable_names_leave_a_valid_message_within_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
