#include "services/workflow-engine/rules/restore.h"

#include "common/api/task_view.h"
#include "services/workflow-engine/rules/failures.h"

void restore_doubt_prompts(decision_t *decision)
{
    if (!decision->record->restored) {
        return;
    }
    decision->record->restored = false;
    /* A failure holds all of its session's prompts, so each session gets one. */
    for (size_t i = 0; i < decision->task->n_prompts; i++) {
        const Prompt *prompt = decision->task->prompts[i];
        if (!prompt->held && !prompt_is_granted(decision->task, prompt)) {
            failure_raise_cause(decision, task_session(decision->task, prompt->session_id),
                                FAILURE_FACTS__CAUSE__DELIVERY_UNCERTAIN, "");
        }
    }
}
