#include "services/cli/manage/task_print.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/command/request.h"
#include "services/cli/manage/objects.h"
#include "services/cli/run/outcome.h"
#include "services/cli/run/permission.h"
#include "services/cli/run/work_print.h"
#include "services/cli/terminal/wording.h"

#include <inttypes.h>
#include <string.h>

static const char *describe_checkout(arena_t *arena, const void *repositories,
                                     const TaskRepository *row)
{
    const char *name = objects_name(repositories, row->repository_id);
    return text_empty(row->base_branch)
               ? name
               : arena_printf(arena, "%s, base %s", name, row->base_branch);
}

static const char *describe_session(arena_t *arena, const void *agents, const Session *session)
{
    buffer_t text = {0};
    buffer_printf(&text, "%s, %s", objects_name(agents, session->agent_profile_id),
                  proto_enum_name(arena, &session__state__descriptor, session->state));
    if (session->queued_messages > 0) {
        buffer_printf(&text, ", %d queued", session->queued_messages);
    }
    if (session->held_messages > 0) {
        buffer_printf(&text, ", %d held", session->held_messages);
    }
    buffer_printf(&text, " (%s)", session->id);
    return buffer_finish(&text, arena);
}

void print_task(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Task *task = result;
    const void *repositories = objects_list(invocation, "list_repositories", task->workspace_id);
    const void *agents = objects_list(invocation, "list_agent_profiles", task->workspace_id);
    grid_t grid = {.arena = arena};
    grid_add_field(&grid, "Task", task->title);
    grid_add_field(&grid, "Id", task->id);
    GRID_ROW(&grid, "State", wording_task_state(arena, task));
    grid_style(&grid, 0, STYLE_DIM);
    grid_style(&grid, 1, wording_task_style(task));
    grid_add_field(&grid, "Step", task->workflow_step_name);
    grid_add_field(&grid, "Priority",
                   task->priority ? arena_printf(arena, "%d", task->priority) : "");
    grid_add_field(
        &grid, "Created",
        arena_printf(arena, "%s by %s", wording_time(arena, task->created_at), task->created_by));
    for (size_t i = 0; i < task->n_repositories; i++) {
        grid_add_field(&grid, "Repository",
                       describe_checkout(arena, repositories, task->repositories[i]));
    }
    grid_add_field(&grid, "Agent",
                   task->n_sessions == 0 ? objects_name(agents, task->agent_profile_id) : "");
    for (size_t i = 0; i < task->n_sessions; i++) {
        grid_add_field(&grid, "Session", describe_session(arena, agents, task->sessions[i]));
    }
    grid_print(&grid);
    if (!text_blank(task->description) && !text_equal(task->description, task->title)) {
        output_line(arena, "\n%s", text_trim(arena, task->description));
    }
    putchar('\n');
    outcome_print(arena, stdout, task);
    work_print(arena, stdout, task, NULL);
}

void print_task_line(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Task *task = result;
    output_line(arena, "Task %s: %s, in %s.", task->id, wording_task_state(arena, task),
                task->workflow_step_name);
    if (!outcome_is_final(task)) {
        output_note(arena, STYLE_DIM, "Follow it with `slipway task follow %s`.", task->id);
    }
}

void print_tasks(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const TaskList *list = result;
    int64_t now_us = clock_now_us();
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "STATE", "STEP", "UPDATED", "TITLE");
    for (size_t i = 0; i < list->n_tasks; i++) {
        const Task *task = list->tasks[i];
        GRID_ROW(&grid, task_short_id(task->id), wording_task_state(arena, task),
                 task->workflow_step_name, wording_age(arena, task->updated_at, now_us),
                 task->title);
        grid_style(&grid, 1, wording_task_style(task));
    }
    print_list(&grid, "No tasks found. `slipway run \"PROMPT\"` starts one.");
    if (!text_empty(list->next_cursor)) {
        output_note(arena, STYLE_DIM,
                    "These are the newest %zu of %" PRId64 ". Raise --limit for more.",
                    list->n_tasks, list->total);
    }
}

static const char *status_of(arena_t *arena, const Message *message)
{
    if (message->kind == MESSAGE__KIND__TOOL_CALL && message->tool_call) {
        return message->tool_call->status;
    }
    return proto_enum_name(arena, &message__status__descriptor, message->status);
}

void print_message_line(invocation_t *invocation, const void *result)
{
    const Message *message = result;
    output_line(invocation->arena, "Message %s: %s.", message->id,
                text_or(status_of(invocation->arena, message), "sent"));
    if (message->status != MESSAGE__STATUS__WITHDRAWN) {
        output_note(invocation->arena, STYLE_DIM, "See the answer with `slipway task follow %s`.",
                    invocation_value(invocation, "TASK"));
    }
}

static void print_indented(arena_t *arena, const char *text)
{
    for (text = text_trim(arena, text); *text;) {
        size_t size = strcspn(text, "\n");
        output_line(arena, "%s%.*s", size > 0 ? "  " : "", (int)size, text);
        text += text[size] ? size + 1 : size;
    }
}

static void print_message(arena_t *arena, const Message *message)
{
    output_text(
        arena, stdout, message->kind == MESSAGE__KIND__ERROR ? STYLE_ERROR : STYLE_BOLD,
        text_or(proto_enum_name(arena, &message__kind__descriptor, message->kind), "other"));
    /* Only a message that can still be withdrawn or answered needs its id. */
    bool is_open =
        message->status == MESSAGE__STATUS__QUEUED || message->status == MESSAGE__STATUS__PENDING;
    const char *notes[] = {wording_time(arena, message->created_at), message->author,
                           status_of(arena, message), message->answer, is_open ? message->id : ""};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (!text_empty(notes[i])) {
            output_text(arena, stdout, STYLE_DIM,
                        arena_printf(arena, "  %s", text_printable(arena, notes[i], false)));
        }
    }
    putchar('\n');
    print_indented(arena, message_title(message));
    print_indented(arena, message->error ? message->error->hint : "");
    for (size_t i = 0; is_open && i < message->n_options; i++) {
        output_line(arena, "  %zu. %s", i + 1, message->options[i]->name);
    }
}

void print_messages(invocation_t *invocation, const void *result)
{
    const MessageList *list = result;
    for (size_t i = 0; i < list->n_messages; i++) {
        if (list->messages[i]->kind != MESSAGE__KIND__USAGE) {
            print_message(invocation->arena, list->messages[i]);
        }
    }
    if (list->n_messages == 0) {
        output_note(invocation->arena, STYLE_PLAIN, "No messages yet.");
    }
}

static const char *describe_event(arena_t *arena, const Event *event)
{
    buffer_t text = {0};
    if (!text_empty(event->from_step_name)) {
        buffer_printf(&text, "%s → ", event->from_step_name);
    }
    buffer_printf(&text, "%s %s", event->to_step_name, event->detail);
    if (event->cause != EVENT__CAUSE__NO_CAUSE && event->cause != EVENT__CAUSE__REQUEST) {
        buffer_printf(&text, "%s(%s)", text_empty(event->detail) ? "" : " ",
                      proto_enum_name(arena, &event__cause__descriptor, event->cause));
    }
    return text_trim(arena, buffer_finish(&text, arena));
}

void print_history(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const History *history = result;
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "TIME", "BY", "EVENT", "DETAIL");
    for (size_t i = 0; i < history->n_events; i++) {
        const Event *event = history->events[i];
        GRID_ROW(&grid, wording_time(arena, event->created_at), text_or(event->actor, "-"),
                 proto_enum_name(arena, &event__kind__descriptor, event->kind),
                 describe_event(arena, event));
    }
    print_list(&grid, "No history.");
}
