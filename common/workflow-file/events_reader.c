/* A step's `events`: its triggers and their actions. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/reading.h"
#include "common/workflow-file/workflow.h"

static const char *const TRIGGERS[] = {"on_enter", "on_turn_start", "on_turn_complete", "on_exit",
                                       /* These are kept, and never fire. */
                                       "on_children_completed", "on_comment", "on_blocker_resolved",
                                       "on_approval_resolved", "on_heartbeat", "on_budget_alert",
                                       "on_agent_error", "on_pr_merged", "on_pr_closed"};

static const char *const ACTIONS[] = {"auto_start_agent", "reset_agent_context", "enable_plan_mode",
                                      "disable_plan_mode", "set_session_mode", "move_to_next",
                                      "move_to_previous", "move_to_step",
                                      /* These are kept, and never run. */
                                      "configure_session", "run_code_review", "queue_run",
                                      "queue_run_for_each_participant", "clear_decisions"};

static void read_config(reading_t *reading, const node_t *item, const Workflow *workflow,
                        StepAction *action)
{
    const node_t *config = read_map(reading, node_member(item, "config"), "setting",
                                    NAMES_OF("step_position", "mode", "requires_approval"));
    if (action->type == STEP_ACTION__TYPE__MOVE_TO_STEP && !node_member(config, "step_position")) {
        reading_refuse(reading, item, NULL, "expected \"config.step_position\" for move_to_step");
    }
    read_step_position(reading, node_member(config, "step_position"), workflow,
                       &action->workflow_step_id);
    read_text(reading, node_member(config, "mode"), &action->mode);
}

/* NULL for an action that is only kept. */
static StepAction *read_action(reading_t *reading, const node_t *node, const Workflow *workflow,
                               bool trigger_fires)
{
    const node_t *item = read_map(reading, node, "action field", NAMES_OF("type", "config"));
    const char *type =
        read_name(reading, read_required(reading, item, "type"), "action", NAMES(ACTIONS));
    const node_t *config = read_kind(reading, node_member(item, "config"), NODE_MAP);
    bool awaits_approval = text_starts_with(type, "move_") &&
                           read_flag(reading, node_member(config, "requires_approval"));
    StepAction *action = PROTO_NEW(reading->arena, step_action);
    action->type = proto_enum_value(&step_action__type__descriptor, type);
    if (!trigger_fires || awaits_approval || action->type == STEP_ACTION__TYPE__NO_TYPE) {
        read_step_position(reading, node_member(config, "step_position"), workflow,
                           &action->workflow_step_id);
        return NULL;
    }
    reading_remember(reading, action, node);
    read_config(reading, item, workflow, action);
    return action;
}

static void read_trigger(reading_t *reading, const node_t *list, const Workflow *workflow,
                         Step *step, json_t *inert_events)
{
    trigger_t trigger = 0;
    while (trigger < TRIGGER_COUNT && !text_equal(TRIGGER_NAMES[trigger], list->key)) {
        trigger++;
    }
    json_t *kept = json_array();
    for (size_t i = 0; i < list->count && !reading->problem; i++) {
        const node_t *item = list->children[i];
        StepAction *action = read_action(reading, item, workflow, trigger < TRIGGER_COUNT);
        json_array_append_new(kept, action ? json_null() : node_to_json(item));
        if (action) {
            action_list_t actions = step_actions(step, trigger);
            ARENA_PUSH(reading->arena, *actions.items, *actions.count, action);
        } else {
            json_object_set(inert_events, list->key, kept);
        }
    }
    json_decref(kept);
}

void read_events(reading_t *reading, const node_t *node, const Workflow *workflow, Step *step,
                 json_t *inert_events)
{
    const node_t *events = read_map(reading, node, "trigger", NAMES(TRIGGERS));
    for (size_t i = 0; events && i < events->count; i++) {
        const node_t *list = events->children[i];
        if (list->kind != NODE_NULL && read_kind(reading, list, NODE_LIST)) {
            read_trigger(reading, list, workflow, step, inert_events);
        }
    }
}
