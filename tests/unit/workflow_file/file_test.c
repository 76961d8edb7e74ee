#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/validation.h"
#include "common/workflow-file/workflow.h"
#include "common/workflow-file/workflow_file.h"

#include <stdio.h>
#include <string.h>

/* Steps begin on line 6. */
#define HEAD "type: kandev_workflow\nworkflows:\n- name: W\n  steps:\n"
#define STEP_A "  - name: A\n    position: 0\n"

static Problem *read_bytes(arena_t *arena, const char *bytes, size_t size, WorkflowList **list)
{
    return workflow_file_read(arena, (ProtobufCBinaryData){size, (uint8_t *)bytes}, list);
}

static Workflow *read_valid(arena_t *arena, const char *text)
{
    WorkflowList *list = NULL;
    const Problem *problem = read_bytes(arena, text, strlen(text), &list);
    assert_string_equal(problem ? problem->detail : "", "");
    return list->workflows[0];
}

static void assert_fault(arena_t *arena, const char *text, int line, const char *words)
{
    WorkflowList *list = NULL;
    const Problem *problem = read_bytes(arena, text, strlen(text), &list);
    const char *said =
        problem ? arena_printf(arena, "%s / %s", problem->detail, problem->hint) : "";
    if (!problem || problem->line_number != line || !strstr(said, words)) {
        fail_msg("expected line %d and '%s', got '%s'", line, words, said);
    }
}

static char *every_field(arena_t *arena)
{
    enum {
        ROOM = 8192
    };
    char *text = arena_alloc(arena, ROOM);
    FILE *file = fopen("tests/unit/workflow_file/every-field.yaml", "re");
    assert_non_null(file);
    assert_in_range(fread(text, 1, ROOM, file), 1, ROOM - 1);
    fclose(file);
    return text;
}

static void every_field_is_read(void **state)
{
    const Workflow *workflow = read_valid(*state, every_field(*state));
    const Step *first = workflow->steps[0];
    const Step *plan = workflow->steps[1];
    const Step *build = workflow->steps[2];
    const Step *last = workflow->steps[3];

    assert_string_equal(workflow->prompt, "null");
    assert_string_equal(workflow->agent_profile->agent_name, "Writer");
    assert_string_equal(first->color, "#3b82f6");
    assert_string_equal(first->on_turn_start[0]->workflow_step_id, "Build");
    assert_true(!first->is_start_step && plan->is_start_step);
    assert_int_equal(plan->position, 10);
    assert_int_equal(plan->wip_limit, 2);
    assert_string_equal(plan->pull_from_step_id, "No");
    assert_string_equal(plan->prompt, "Plan this:\n\n  {{task_prompt}}\n");
    assert_true(plan->allow_manual_move && plan->show_in_command_panel);
    assert_int_equal(plan->profile_session_start_policy, STEP__START_POLICY__NEW);
    assert_int_equal(plan->profile_session_end_policy, STEP__END_POLICY__PARK);
    assert_int_equal(plan->session_target->kind, SESSION_TARGET__KIND__INITIAL);
    assert_string_equal(plan->agent_profile->model, "4.50");
    assert_string_equal(plan->agent_profile->mode, "careful");
    assert_string_equal(plan->agent_profile->config_options[1]->value, "false");
    assert_int_equal(plan->n_on_enter, 4);
    assert_string_equal(plan->on_enter[2]->mode, "edit");
    assert_int_equal(plan->n_on_turn_complete, 1);
    assert_int_equal(plan->on_turn_complete[0]->type, STEP_ACTION__TYPE__MOVE_TO_NEXT);
    assert_int_equal(plan->on_exit[0]->type, STEP_ACTION__TYPE__DISABLE_PLAN_MODE);
    assert_true(build->auto_advance_requires_signal && build->cancel_triggers_turn_complete);
    assert_string_equal(build->session_target->workflow_step_id, "Plan");
    assert_true(last->complete_task_on_enter);
    assert_int_equal(last->auto_archive_after_hours, 48);
}

static void what_is_written_reads_back_the_same(void **state)
{
    const Workflow *workflow = read_valid(*state, every_field(*state));
    const char *yaml = workflow_file_write(*state, workflow, FILE_AS_YAML);
    const char *json = workflow_file_write(*state, workflow, FILE_AS_JSON);

    assert_true(proto_equal(workflow, read_valid(*state, yaml)));
    assert_true(proto_equal(workflow, read_valid(*state, json)));
    assert_true(text_starts_with(yaml, "version: 3\n"));
    assert_non_null(strstr(yaml,
                           "- type: reset_agent_context\n      - config:\n          rules: []\n"
                           "        type: configure_session\n      - type: enable_plan_mode"));
}

static const char *with_line_ends(arena_t *arena, const char *text, const char *line_end)
{
    buffer_t saved = {0};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        buffer_printf(&saved, "%.*s%s", (int)(end - text), text, line_end);
    }
    return buffer_finish(&saved, arena);
}

static void a_file_reads_the_same_however_an_editor_saved_it(void **state)
{
    arena_t *arena = *state;
    const Workflow *clean = read_valid(arena, every_field(arena));
    const char *json = workflow_file_write(arena, clean, FILE_AS_JSON);
    const char *saved[] = {
        with_line_ends(arena, every_field(arena), "\r\n"),
        with_line_ends(arena, every_field(arena), "\r"),
        arena_printf(arena, "---\n%s...\n", every_field(arena)),
        with_line_ends(arena, json, " \r\n\r\n\t"),
    };
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        const char *padded = arena_printf(arena, "\uFEFF\r\n  \n%s\r\n\n", saved[i]);
        assert_true(proto_equal(clean, read_valid(arena, saved[i])));
        assert_true(proto_equal(clean, read_valid(arena, padded)));
    }
    const char *faulty = "\uFEFF\nversion: 2\n" HEAD STEP_A "    wip_limt: 1\n";
    assert_fault(arena, with_line_ends(arena, faulty, "\r\n"), 9, "wip_limit");
}

static void each_part_that_will_not_run_has_a_warning(void **state)
{
    const char *parts[] = {"stage_type", "on_comment", "disable_unclassified_fallback",
                           "configure_session in on_enter",
                           "requires_approval in on_turn_complete"};
    warnings_t warnings = {0};

    workflow_warn(*state, read_valid(*state, every_field(*state)), &warnings);

    assert_int_equal(warnings.count, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        assert_non_null(strstr(warnings.texts[i], parts[i]));
    }
}

static void only_version_1_infers_completion_from_the_last_name(void **state)
{
    const struct {
        int version;
        const char *last;
        bool completes;
    } cases[] = {{1, "DONE", true},
                 {1, "Approved", true},
                 {1, "Closed", false},
                 {2, "Done", false},
                 {1, "Done, complete_task_on_enter: false", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Workflow *workflow =
            read_valid(*state, arena_printf(*state,
                                            "version: %d\n" HEAD "  - {position: 5, name: %s}\n"
                                            "  - {position: 1, name: Complete}\n",
                                            cases[i].version, cases[i].last));
        assert_false(workflow->steps[0]->complete_task_on_enter);
        assert_int_equal(workflow->steps[1]->complete_task_on_enter, cases[i].completes);
    }
}

static void a_faulty_step_is_refused_with_its_line(void **state)
{
    const struct {
        const char *from_line_8;
        int line;
        const char *words;
    } cases[] = {
        {"    wip_limt: 1", 8, "Did you mean \"wip_limit\"?"},
        {"    wip_limit: many", 8, "expected a whole number for wip_limit, not \"many\""},
        {"    wip_limit: -1", 8, "wip_limit must be from 0"},
        {"    wip_limit: 4294967297", 8, "at most nine digits"},
        {"    is_start_step: maybe", 8, "true or false"},
        {"    name: B", 8, "given twice, first on line 6"},
        {"    prompt: [a]", 8, "expected text for prompt, not a list"},
        {"    prompt: {{task_prompt}}", 8, "in quotes"},
        {"    prompt: \"a\\0b\"", 8, "NUL"},
        {"    prompt: caf\xE9 noir", 8, "UTF-8"},
        {"    prompt: &p a\n    color: *p", 9, "alias"},
        {"\tcolor: red", 8, "not tabs"},
        {"    events: {on_entre: []}", 8, "\"on_enter\""},
        {"    events:\n      on_enter:\n      - type: auto_start", 10, "\"auto_start_agent\""},
        {"    events:\n      on_comment:\n      - type: queue_runs", 10, "\"queue_run\""},
        {"    events:\n      on_exit:\n      - type: move_to_next", 10,
         "can run disable_plan_mode"},
        {"    events: {on_enter: [auto_start_agent]}", 8, "expected a mapping"},
        {"    events: {on_enter: [{type: set_session_mode}]}", 8, "needs a mode"},
        {"    events: {on_turn_start: [{type: move_to_step}]}", 8, "config.step_position"},
        {"    pull_from_step_position: 4", 8, "no step has position 4"},
        {"    pull_from_step_position: 1\n  - {name: B, position: 1, pull_from_step_position: 0}",
         8, "cycle"},
        {"    session_target: {kind: step}", 8, "expected \"step_position\""},
        {"    profile_session_end_policy: parked", 8, "\"park\""},
        {"    agent_profile: {model: m}", 8, "expected \"agent_name\""},
        {"  - name: B\n    position: 0", 9, "step \"A\" also has position 0"},
        {"  - position: 1\n    name: A", 9, "two steps are named \"A\""},
        {"  - name: B", 8, "expected \"position\""},
        {"  -", 8, "not nothing"},
        {"- name: W\n  steps: [{name: A, position: 0}]", 8, "two workflows"},
        {"- name: X\n  steps: []", 9, "from 1 to 200 steps"},
        {"---\nversion: 2", 9, "one document"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fault(*state,
                     arena_printf(*state, "version: 2\n" HEAD STEP_A "%s\n", cases[i].from_line_8),
                     cases[i].line, cases[i].words);
    }
}

static void what_is_no_workflow_file_is_refused(void **state)
{
    char brackets[10001] = "";
    memset(brackets, '[', sizeof brackets - 1);
    assert_fault(*state, brackets, 1, "32 deep");
    assert_fault(*state, "# nothing\n", 1, "empty");
    assert_fault(*state, "\nhello", 2, "expected a mapping for the file");
    assert_fault(*state, HEAD STEP_A, 1, "expected \"version\"");
    assert_fault(*state, "version: 4\n" HEAD STEP_A, 1, "from 1 to 3");
    assert_fault(*state, "version: 1\ntype: workflow\n", 2, "\"kandev_workflow\"");
    assert_fault(*state, "{\n\"version\": 1\n\"type\": 2}", 3, "not valid JSON");
    assert_fault(*state, "{\"type\": \"\\ud83d\\ude80 \\\" ,\",\n\t\"version\":\n[1]}", 2,
                 "a whole number");
}

static void damage_from_copying_is_named(void **state)
{
    assert_fault(*state, "```yaml\nversion: 2\n" HEAD STEP_A "```\n", 1, "Markdown fence");
    assert_fault(*state, "Here it is:\n\n```json\n{}\n```\n", 3, "Markdown fence");
    assert_fault(*state, "version:\u00A02\n" HEAD STEP_A, 1, "no-break space");
    assert_fault(*state, "version: 2\n" HEAD STEP_A "    color:\u00A0red\n", 8, "no-break space");
    assert_fault(*state, "version: 2\n" HEAD STEP_A "\u00A0   color: red\n", 8, "no-break space");
    assert_fault(*state,
                 "version: 2\n" HEAD STEP_A
                 "    prompt: |\n      ```\n      note:\u00A0x\n    wip_limt: 1\n",
                 11, "wip_limit");
}

static void a_refusal_names_its_field_without_control_characters(void **state)
{
    const char *text = "version: 2\n" HEAD STEP_A "    \"\\e[2J\": 1\n";
    WorkflowList *list = NULL;

    const Problem *problem = read_bytes(*state, text, strlen(text), &list);

    assert_string_equal(problem->field, "workflows[0].steps[0].\uFFFD[2J");
}

static void a_step_is_found_in_any_letter_case_unless_that_is_ambiguous(void **state)
{
    const Workflow *workflow =
        read_valid(*state, "version: 2\n" HEAD STEP_A
                           "  - {name: qa, position: 1}\n  - {name: QA, position: 2}");

    assert_ptr_equal(workflow_step(workflow, "a"), workflow->steps[0]);
    assert_ptr_equal(workflow_step(workflow, "QA"), workflow->steps[2]);
    assert_null(workflow_step(workflow, "Qa"));
    assert_null(workflow_step(workflow, ""));
}

/* Whatever is accepted must also survive being written and read again. */
static void a_damaged_file_is_refused_with_a_line_or_read_faithfully(void **state)
{
    static const char DAMAGE[] = "\0\n\r\t \"'\\:,-#*&!|>[]{}0a\xFF";
    const char *yaml = every_field(*state);
    const char *forms[] = {yaml,
                           workflow_file_write(*state, read_valid(*state, yaml), FILE_AS_JSON)};
    arena_t *arena = arena_new();
    uint64_t random = 1;
    for (size_t round = 0; round < 4000; round++) {
        size_t size = strlen(forms[round % 2]);
        char *text = arena_text(arena, forms[round % 2]);
        random = random * 6364136223846793005U + 1442695040888963407U;
        text[(random >> 40) % size] = DAMAGE[(random >> 24) % (sizeof DAMAGE - 1)];
        WorkflowList *list = NULL;
        const Problem *problem = read_bytes(arena, text, size, &list);
        if (problem) {
            assert_true(problem->line_number > 0);
        } else {
            const char *written = workflow_file_write(arena, list->workflows[0], FILE_AS_YAML);
            assert_true(proto_equal(list->workflows[0], read_valid(arena, written)));
        }
        arena_reset(arena);
    }
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_field_is_read),
        ARENA_TEST(what_is_written_reads_back_the_same),
        ARENA_TEST(a_file_reads_the_same_however_an_editor_saved_it),
        ARENA_TEST(each_part_that_will_not_run_has_a_warning),
        ARENA_TEST(only_version_1_infers_completion_from_the_last_name),
        ARENA_TEST(a_faulty_step_is_refused_with_its_line),
        ARENA_TEST(what_is_no_workflow_file_is_refused),
        ARENA_TEST(damage_from_copying_is_named),
        ARENA_TEST(a_refusal_names_its_field_without_control_characters),
        ARENA_TEST(a_step_is_found_in_any_letter_case_unless_that_is_ambiguous),
        ARENA_TEST(a_damaged_file_is_refused_with_a_line_or_read_faithfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
