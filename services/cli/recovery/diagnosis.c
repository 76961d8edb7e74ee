/* `slipway check` and `slipway failure-output`. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/check.h"
#include "services/cli/command/request.h"
#include "services/cli/recovery/commands.h"
#include "services/cli/terminal/grid.h"

#include <stdlib.h>

static const char *label_of(arena_t *arena, const Check *check, bool names_launcher)
{
    const char *subject = proto_enum_name(arena, &check__subject__descriptor, check->subject);
    subject = check->subject == CHECK__SUBJECT__SIGN_IN ? "sign-in" : subject;
    bool needs_launcher = names_launcher && !text_empty(check->launcher) &&
                          check->subject != CHECK__SUBJECT__LAUNCHER;
    return text_trim(arena, arena_printf(arena, "%s %s%s%s", subject, check->name,
                                         needs_launcher ? " on " : "",
                                         needs_launcher ? check->launcher : ""));
}

static style_t style_of(const Check *check)
{
    if (check->status == CHECK__STATUS__OK) {
        return STYLE_GOOD;
    }
    return check->status == CHECK__STATUS__FAILED ? STYLE_ERROR : STYLE_ALERT;
}

static void print_report(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const CheckReport *report = result;
    size_t launchers = 0;
    for (size_t i = 0; i < report->n_checks; i++) {
        launchers += report->checks[i]->subject == CHECK__SUBJECT__LAUNCHER &&
                     report->checks[i]->status != CHECK__STATUS__SKIPPED;
    }
    grid_t grid = {.arena = arena};
    for (size_t i = 0; i < report->n_checks; i++) {
        const Check *check = report->checks[i];
        GRID_ROW(&grid, proto_enum_name(arena, &check__status__descriptor, check->status),
                 label_of(arena, check, launchers > 1), check->message);
        grid_style(&grid, 0, style_of(check));
    }
    grid_print(&grid);
    for (size_t i = 0; i < report->n_checks; i++) {
        const Check *check = report->checks[i];
        if (check->status != CHECK__STATUS__FAILED) {
            continue;
        }
        output_styled_line(
            arena, stdout, STYLE_ERROR,
            arena_printf(arena, "\n%s (%s)", label_of(arena, check, launchers > 1), check->cause));
        output_styled_line(arena, stdout, STYLE_DIM, check->details);
        output_styled_line(arena, stdout, STYLE_PLAIN, check->hint);
        if (!text_empty(check->stamp)) {
            output_labelled(arena, stdout, "Output:",
                            arena_printf(arena, "slipway failure-output %s", check->stamp));
        }
    }
}

static void conclude(invocation_t *invocation, const CheckReport *report)
{
    if (invocation->json) {
        output_message_json(report);
    } else {
        invocation->command->print(invocation, report);
    }
    invocation->exit_status = report->usable ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* That nothing answers is a finding too. */
static void report_outage(invocation_t *invocation, const Problem *problem)
{
    arena_t *arena = invocation->arena;
    CheckReport *report = PROTO_NEW(arena, check_report);
    Check__Subject subject = CHECK__SUBJECT__INSTANCE;
    if (text_equal(problem->code, "database_unavailable")) {
        check_add(arena, report, subject, "", CHECK__STATUS__OK, "its gateway answers");
        subject = CHECK__SUBJECT__DATABASE;
    }
    check_add_problem(arena, report, subject, "", problem);
    conclude(invocation, report);
}

static Problem *check(invocation_t *invocation)
{
    call_t call = {0};
    Problem *problem = request_build(invocation, &call);
    problem = problem ? problem : client_send(invocation->client, invocation->arena, &call);
    if (!problem) {
        conclude(invocation, call.result);
    }
    return problem;
}

static void print_output(invocation_t *invocation, const void *result)
{
    const FailureOutput *output = result;
    output_note(invocation->arena, STYLE_DIM, "From launcher %s:", output->launcher);
    output_text(invocation->arena, stdout, STYLE_PLAIN, output->text);
}

const command_t DIAGNOSIS_COMMANDS[] = {
    {
        "check",
        "Tell whether launches would work, without making one",
        .parameters = PARAMETERS(
            {"--agent", "NAME", .field = "agent_profile_id", .help = "Try only this agent"},
            {"--repo", "NAME", .field = "repository_id", .help = "Try only this repository"}),
        .details = "Each launcher starts each agent and opens a session, but sends no prompt.\n"
                   "The exit status is 1 if any check fails. \"unknown\" is no failure.",
        .run = check,
        .operation = "check",
        .print = print_report,
        .report_outage = report_outage,
    },
    {
        "failure-output",
        "Print what git or an agent said before a failure",
        .parameters = PARAMETERS({"STAMP", .field = "stamp", .help = "The failure's stamp"}),
        .details =
            "Only the operator may. Credentials are taken out; the launcher's paths are not.",
        .operation = "get_failure_output",
        .print = print_output,
    },
    {0},
};
