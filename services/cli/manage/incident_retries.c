#include "services/cli/manage/incident_retries.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/grid.h"
#include "services/cli/terminal/progress.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

enum {
    POLL_MS = 500
};

static const char *tally(arena_t *arena, const IncidentRetry *retry)
{
    const struct {
        int64_t count;
        const char *words;
    } parts[] = {
        {retry->failed_again_count, "failed again"}, {retry->interrupted_count, "interrupted"},
        {retry->recovering_count, "recovering"},     {retry->stale_count, "stale"},
        {retry->skipped_count, "skipped"},           {retry->pending_count, "not yet sent"},
    };
    buffer_t text = {0};
    buffer_printf(&text, "%" PRId64 " of %" PRId64 " recovered", retry->recovered_count,
                  retry->total_count);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].count) {
            buffer_printf(&text, ", %" PRId64 " %s", parts[i].count, parts[i].words);
        }
    }
    return buffer_finish(&text, arena);
}

static const char *explain(const RetryOutcome *outcome)
{
    static const char *const REASONS[][2] = {
        {"needs_branch", "someone must choose its base: `slipway task recover`"},
        {"needs_decision", "someone must choose an action: `slipway task recover`"},
        {"delivery_uncertain", "its agent may have the prompt; --resend-uncertain sends it again"},
        {"recovery_in_progress", "it was being recovered already"},
        {"task_archived", "it was archived meanwhile"},
        {"task_deleted", "it was deleted meanwhile"},
        {"cancelled", "the retry was cancelled"},
        {"no_answer", "no engine said whether it took the recovery"},
    };
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (text_equal(outcome->reason, REASONS[i][0])) {
            return REASONS[i][1];
        }
    }
    return outcome->outcome == RETRY_OUTCOME__OUTCOME__STALE ? "its failure had changed or ended"
                                                             : outcome->reason;
}

static void print_outcomes(const invocation_t *invocation, const RetryOutcomeList *list)
{
    arena_t *arena = invocation->arena;
    bool all = invocation_value(invocation, "--all") != NULL;
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "TASK", "OUTCOME", "WHY");
    for (size_t i = 0; i < list->n_outcomes; i++) {
        const RetryOutcome *outcome = list->outcomes[i];
        const char *word = text_or(
            proto_enum_name(arena, &retry_outcome__result__descriptor, (int)outcome->result),
            proto_enum_name(arena, &retry_outcome__outcome__descriptor, (int)outcome->outcome));
        if (all || outcome->result != RETRY_OUTCOME__RESULT__RECOVERED) {
            GRID_ROW(&grid, task_short_id(outcome->task_id), word, explain(outcome));
        }
    }
    if (grid.cell_count > grid.column_count) {
        grid_print(&grid);
    }
}

Problem *retry_report(invocation_t *invocation, const IncidentRetry *retry)
{
    arena_t *arena = invocation->arena;
    ListRetryOutcomesRequest *request = PROTO_NEW(arena, list_retry_outcomes_request);
    request->id = retry->id;
    call_t call = {.operation = "list_retry_outcomes", .request = request};
    Problem *problem = client_list(invocation->client, arena, &call);
    if (problem) {
        return problem;
    }
    if (invocation->json) {
        RetryReport *report = PROTO_NEW(arena, retry_report);
        const RetryOutcomeList *list = call.result;
        report->retry = (IncidentRetry *)retry;
        report->outcomes = list->outcomes;
        report->n_outcomes = list->n_outcomes;
        output_message_json(report);
    } else {
        print_outcomes(invocation, call.result);
        output_line(arena, "%s.", tally(arena, retry));
    }
    return NULL;
}

static bool under_way(const IncidentRetry *retry)
{
    return retry->state == INCIDENT_RETRY__STATE__SENDING || retry->recovering_count > 0;
}

/* The retry does not depend on this process, so an outage is only waited out. */
static Problem *wait_for_end(invocation_t *invocation, const IncidentRetry **retry)
{
    IdRequest *request = PROTO_NEW(invocation->arena, id_request);
    request->id = (*retry)->id;
    IncidentRetry *latest = proto_copy(invocation->arena, *retry);
    arena_t *scratch = arena_new();
    int64_t began_ms = clock_monotonic_ms();
    Problem *problem = NULL;
    for (bool waiting = under_way(latest); waiting && !problem;) {
        poll(NULL, 0, POLL_MS);
        arena_reset(scratch);
        const Problem *refusal =
            client_call(invocation->client, scratch, "get_incident_retry", request, &latest);
        if (!refusal) {
            progress_show(scratch, tally(scratch, latest), clock_monotonic_ms() - began_ms);
            waiting = under_way(latest);
        } else if (!client_problem_is_passing(refusal)) {
            problem = proto_copy(invocation->arena, refusal);
        }
    }
    progress_clear();
    if (!problem) {
        *retry = proto_copy(invocation->arena, latest);
    }
    arena_destroy(&scratch);
    return problem;
}

Problem *retry_follow(invocation_t *invocation, const IncidentRetry *retry)
{
    arena_t *arena = invocation->arena;
    if (!invocation->json) {
        output_note(arena, STYLE_PLAIN,
                    "Retrying at up to %d a second. Follow it with `slipway incident report %s`.",
                    retry->rate_per_s, retry->id);
    }
    if (invocation_value(invocation, "--no-wait")) {
        if (invocation->json) {
            return retry_report(invocation, retry);
        }
        output_line(arena, "%s", retry->id);
        return NULL;
    }
    Problem *problem = wait_for_end(invocation, &retry);
    if (!problem && (retry->failed_again_count || retry->skipped_count == retry->total_count)) {
        invocation->exit_status = EXIT_FAILURE;
    }
    return problem ? problem : retry_report(invocation, retry);
}
