#include "services/cli/run/failure_print.h"

#include "common/base/text.h"

#include <string.h>

const Failure *failure_to_recover(const Task *task)
{
    const StatusSummary *summary = task->status_summary;
    if (!summary) {
        return NULL;
    }
    return summary->task_error ? summary->task_error : summary->active_error;
}

void failure_print(arena_t *arena, FILE *stream, const Failure *failure)
{
    output_styled_line(arena, stream, STYLE_ERROR,
                       arena_printf(arena, "Failed (%s): %s", failure->cause, failure->message));
    output_styled_line(arena, stream, STYLE_DIM, failure->details);
    output_styled_line(arena, stream, STYLE_PLAIN, failure->hint);
    output_labelled(arena, stream, "Stamp:", failure->stamp);
    if (strstr(failure->hint, "slipway failure-output")) {
        output_labelled(arena, stream, "Output:",
                        arena_printf(arena, "slipway failure-output %s", failure->stamp));
    }
}

void failure_print_commands(arena_t *arena, FILE *stream, const Task *task, const Failure *failure)
{
    for (size_t i = 0; i < failure->n_recovery_actions; i++) {
        output_labelled(arena, stream, i == 0 ? "Recover:" : "Or:",
                        arena_printf(arena, "slipway task recover %s %s --stamp %s", task->id,
                                     failure->recovery_actions[i], failure->stamp));
    }
}
