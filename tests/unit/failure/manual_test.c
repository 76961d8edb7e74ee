/* The tables of docs/failures.md come from causes.c. With SLIPWAY_UPDATE_DOCS set, this writes
 * them. */
#include "tests/unit/generated_page.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/failure/causes.h"

static const char PAGE[] = "docs/failures.md";
static const char MARKER[] = "<!-- The rest is generated from common/failure/causes.c. -->\n";

static void write_actions(buffer_t *page, int category)
{
    static const char *const CONDITIONS[] = {
        [OFFERED_ALWAYS] = "",
        [OFFERED_FOR_A_ROW] = " when the failure names a repository row",
        [OFFERED_IF_REVIEW_CAN_END] =
            " when the workflow has a terminal step, except for `pr_not_closed`",
        [OFFERED_IF_REOPENED] = " for `pr_not_closed`",
        [OFFERED_IF_STRANDED] = " when the checkout's launcher is gone",
    };
    const char *separator = "Actions: ";
    for (size_t i = 0; i < RECOVERY_ACTION_COUNT; i++) {
        const recovery_action_t *action = &RECOVERY_ACTIONS[i];
        if ((int)action->category == category) {
            buffer_printf(page, "%s`%s`%s", separator, action->name, CONDITIONS[action->condition]);
            separator = "; ";
        }
    }
    buffer_append_text(page, ".\n\n");
}

static void write_category(arena_t *arena, buffer_t *page, int category)
{
    static const char *const SITES[] = {[SITE_ANY] = "",
                                        [SITE_GIT] = " (git)",
                                        [SITE_SETUP] = " (set-up)",
                                        [SITE_AGENT] = " (agent)",
                                        [SITE_GITHUB] = " (GitHub)"};
    buffer_printf(page, "\n## `%s`\n\n",
                  proto_enum_name(arena, &failure__category__descriptor, category));
    write_actions(page, category);
    buffer_append_text(page, "| Cause | Scope | Message | Hint |\n| --- | --- | --- | --- |\n");
    for (size_t i = 0; i < FAILURE_CAUSE_COUNT; i++) {
        const failure_cause_t *row = &FAILURE_CAUSES[i];
        if ((int)row->category == category) {
            const char *name =
                proto_enum_name(arena, &failure_facts__cause__descriptor, (int)row->cause);
            buffer_printf(page, "| `%s`%s | %s | %s | %s |\n", *name ? name : "unknown",
                          SITES[row->site], failure_cause_shared(row) ? "task" : "session",
                          row->message, row->hint);
        }
    }
}

static const char *generated_part(arena_t *arena)
{
    buffer_t page = {0};
    for (int category = 1; category < (int)failure__category__descriptor.n_values; category++) {
        write_category(arena, &page, category);
    }
    buffer_append_text(&page, "\n## Hints for known agents\n\n"
                              "| Agent | `command_not_found` | `authentication_required` |\n"
                              "| --- | --- | --- |\n");
    for (size_t i = 0; i < KNOWN_AGENT_COUNT; i++) {
        const known_agent_t *agent = &KNOWN_AGENTS[i];
        buffer_printf(&page, "| %s | %s | %s |\n", agent->name,
                      failure_advice(arena, ADVICE_INSTALL, agent),
                      failure_advice(arena, ADVICE_SIGN_IN, agent));
    }
    return buffer_finish(&page, arena);
}

static void the_manual_lists_every_cause_as_the_table_has_it(void **state)
{
    generated_page_check(*state, PAGE, MARKER, generated_part(*state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_manual_lists_every_cause_as_the_table_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
