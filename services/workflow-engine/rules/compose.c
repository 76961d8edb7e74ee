#include "services/workflow-engine/rules/compose.h"

#include "common/base/buffer.h"
#include "services/workflow-engine/rules/limits.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/tool_names.h"

#include <string.h>

static const char TASK_PROMPT[] = "{{task_prompt}}";

static void begin_paragraph(buffer_t *composed)
{
    if (composed->size) {
        buffer_append_text(composed, "\n\n");
    }
}

static void append_paragraph(buffer_t *composed, const char *text)
{
    if (!text_blank(text)) {
        begin_paragraph(composed);
        buffer_append_text(composed, text);
    }
}

/* One pass over the template, so inserted text is never expanded again. */
static void append_expanded(buffer_t *composed, const decision_t *decision, const char *template,
                            const char *user_text)
{
    if (text_blank(template)) {
        return;
    }
    const StepVisit *visit = step_visit(decision, decision->record->workflow_step_id);
    const char *const fillings[][2] = {
        {TASK_PROMPT, user_text},
        {"{task_id}", decision->record->id},
        {"{task_title}", decision->record->title},
        {"{step_entry_number}", arena_printf(decision->arena, "%d", visit ? visit->entries : 1)},
    };
    begin_paragraph(composed);
    while (*template && composed->size <= MAX_COMPOSED_PROMPT_BYTES) {
        size_t i = 0;
        while (i < COUNT_OF(fillings) && !text_starts_with(template, fillings[i][0])) {
            i++;
        }
        if (i < COUNT_OF(fillings)) {
            buffer_append_text(composed, fillings[i][1]);
            template += strlen(fillings[i][0]);
        } else {
            size_t plain = 1 + strcspn(template + 1, "{");
            buffer_append(composed, template, plain);
            template += plain;
        }
    }
}

static composition_t compose_for_step(const decision_t *decision, const SessionRecord *session,
                                      const Prompt *prompt)
{
    bool automatic = prompt->origin == PROMPT__ORIGIN__WORKFLOW;
    bool first = !session || !session->prompted;
    if (prompt->composed || (!automatic && !first)) {
        return (composition_t){.text = prompt->text, .has_description = prompt->describes};
    }
    /* Told to go on in a conversation that was lost, an agent needs to hear what the task is. */
    bool describes = automatic || prompt->origin == PROMPT__ORIGIN__CONTINUATION;
    const char *text = describes ? decision->record->description : prompt->text;
    const char *step_prompt = current_step(decision)->prompt;
    bool placed =
        strstr(step_prompt, TASK_PROMPT) || strstr(decision->workflow->prompt, TASK_PROMPT);
    bool seen = describes && session && session->saw_description;

    buffer_t composed = {0};
    append_expanded(&composed, decision, decision->workflow->prompt, text);
    append_expanded(&composed, decision, step_prompt, text);
    append_paragraph(&composed, placed || seen ? "" : text);
    append_paragraph(&composed, prompt->origin == PROMPT__ORIGIN__CONTINUATION ? prompt->text : "");
    /* While the step is signalled, the note is this step's own, and is for the next. */
    bool hands_off = !decision->record->step_signalled && !text_blank(decision->record->handoff);
    if (hands_off) {
        append_paragraph(&composed, "Hand-off from the previous step:");
        append_paragraph(&composed, decision->record->handoff);
    }
    append_paragraph(&composed,
                     tool_names_note(decision->arena, decision->workflow->prompt, step_prompt));
    bool fits = composed.size <= MAX_COMPOSED_PROMPT_BYTES;
    const char *whole = buffer_finish(&composed, decision->arena);
    return (composition_t){
        .text = fits ? whole : NULL,
        .has_description = describes || prompt->describes,
        .has_handoff = hands_off,
    };
}

/* Quoted, so that the agent takes it as background and does not begin the task again. */
static void append_reminder(buffer_t *composed, const char *description)
{
    buffer_append_text(composed, "The earlier conversation is lost. The task was described as:\n");
    while (*description) {
        size_t length = strcspn(description, "\n");
        buffer_append_text(composed, "\n> ");
        buffer_append(composed, description, length);
        description += length + (description[length] == '\n');
    }
}

composition_t prompt_compose(const decision_t *decision, const SessionRecord *session,
                             const Prompt *prompt)
{
    composition_t composition = compose_for_step(decision, session, prompt);
    if (!session || !session->lost_description || composition.has_description ||
        !composition.text || text_blank(composition.text) ||
        text_blank(decision->record->description)) {
        return composition;
    }
    buffer_t composed = {0};
    append_reminder(&composed, decision->record->description);
    append_paragraph(&composed, composition.text);
    composition.has_description = composed.size <= MAX_COMPOSED_PROMPT_BYTES;
    const char *whole = buffer_finish(&composed, decision->arena);
    composition.text = composition.has_description ? whole : composition.text;
    return composition;
}
