/* People who make random requests. They know only what gateways have told them. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/gateway.h"
#include "tests/simulation/platform/events.h"

static size_t task_count;
static int64_t longest_pause_ms;

static void submit(request_t *request);

static void on_read(void *context, const Task *task)
{
    checker_note_reading(context, task);
}

static void read_task(known_task_t *task)
{
    reading_t *reading = ARENA_NEW(simulation.arena, reading_t);
    *reading = (reading_t){.task = task, .least_revision = task->revision};
    gateway_read(task->id, on_read, reading);
}

static void on_reply(void *context, const Reply *reply)
{
    request_t *request = context;
    if (reply) {
        checker_note_reply(request, reply);
    }
    if (request->task->id) {
        read_task(request->task);
    }
    /* A client repeats a request that has a key if it hears nothing, and sometimes anyway. */
    if (request->has_key && mishap(reply ? 15 : 90)) {
        submit(request);
    }
}

static void submit(request_t *request)
{
    Command *command = world_command(simulation.world, 0, request->operation, request->json);
    trace("a user asks %s %s as %s", request->operation, request->json, command->id);
    gateway_ask(command, on_reply, request);
}

static request_t *request_new(known_task_t *task, const char *operation, const char *fields)
{
    request_t *request = ARENA_NEW(simulation.arena, request_t);
    request->task = task;
    request->operation = operation;
    request->json = task->id ? arena_printf(simulation.arena, "{%s%s\"task_id\":\"%s\"}", fields,
                                            text_empty(fields) ? "" : ",", task->id)
                             : arena_printf(simulation.arena, "{%s}", fields);
    return request;
}

#define FIELDS(...) arena_printf(simulation.arena, __VA_ARGS__)

static void create(known_task_t *task)
{
    static const char *const STARTS[] = {"\"start_agent\":true", "\"start_agent\":true",
                                         "\"auto_start\":true", "\"priority\":1"};
    request_t *request =
        request_new(task, "create_task",
                    FIELDS("\"description\":\"the job\",\"external_id\":\"task %td\",%s,"
                           "\"workflow_step_id\":\"%s\",\"repositories\":[%s]",
                           task - known_tasks, STARTS[pick(COUNT_OF(STARTS))],
                           chance(60) ? workflows_any_step()->id : "",
                           chance(40) ? "{\"repository_id\":\"api\",\"pr_number\":1}" : ""));
    request->has_key = true;
    submit(request);
}

static void send_message(known_task_t *task)
{
    const Task *seen = task->seen;
    bool names_session = seen && seen->n_sessions && chance(20);
    known_message_t *message = checker_new_message(task);
    request_t *request = request_new(
        task, "message_task",
        FIELDS("\"text\":\"%s\",\"external_id\":\"%s\",\"session_id\":\"%s\"", message->mark,
               message->mark, names_session ? seen->sessions[pick(seen->n_sessions)]->id : ""));
    request->has_key = true;
    request->message = message;
    task->last_message = message;
    submit(request);
}

static void recover(known_task_t *task)
{
    const Failure *failure = task->seen->status_summary->active_error;
    bool stale = task->superseded_stamp && chance(25);
    const char *action = failure->n_recovery_actions
                             ? failure->recovery_actions[pick(failure->n_recovery_actions)]
                             : "retry_launch";
    request_t *request =
        request_new(task, "recover_task",
                    FIELDS("\"action\":\"%s\",\"error_stamp\":\"%s\",\"base_branch\":\"%s\"",
                           action, stale ? task->superseded_stamp : failure->stamp,
                           text_equal(action, "pick_base_branch") ? "main" : ""));
    request->is_stale = stale;
    submit(request);
}

static void act_on(known_task_t *task)
{
    static const char *const PLAIN[][2] = {
        {"start_task", ""},
        {"start_task", "\"new_session\":true"},
        {"start_task", "\"agent_profile_id\":\"second\""},
        {"stop_task", ""},
        {"stop_task", ""},
        {"continue_task", ""},
        {"step_complete", "\"handoff\":\"a note\""},
        {"archive_task", ""},
    };
    const Task *seen = task->seen;
    size_t roll = pick(100);
    if (seen && seen->archived_at && chance(70)) {
        submit(request_new(task, "unarchive_task", ""));
    } else if (seen && seen->status_summary && seen->status_summary->active_error && chance(50)) {
        recover(task);
    } else if (roll < 35) {
        send_message(task);
    } else if (roll < 55) {
        submit(request_new(task, "move_task",
                           FIELDS("\"workflow_step_id\":\"%s\"", workflows_any_step()->id)));
    } else if (roll < 57 && simulation.now_us > MS(5000)) {
        task->deleted = true;
        submit(request_new(task, "delete_task", ""));
    } else if (roll < 70) {
        read_task(task);
    } else if (roll < 74 && task->last_message && task->last_message->id) {
        submit(request_new(task, "withdraw_message",
                           FIELDS("\"message_id\":\"%s\"", task->last_message->id)));
    } else {
        const char *const *plain = PLAIN[pick(COUNT_OF(PLAIN))];
        submit(request_new(task, plain[0], plain[1]));
    }
}

static void act(UNUSED void *context)
{
    if (simulation.calm) {
        return;
    }
    known_task_t *task = &known_tasks[pick(task_count)];
    if (task->deleted && chance(80)) {
        task = &known_tasks[pick(task_count)];
    }
    if (task->id) {
        act_on(task);
    } else {
        create(task);
    }
    /* In bursts, so that requests race. */
    event_after(NULL, between(1, MS(chance(50) ? 2 : longest_pause_ms)), act, NULL);
}

void users_begin(void)
{
    task_count = (size_t)between(2, MAX_TASKS);
    longest_pause_ms = between(400, 1200);
    event_after(NULL, MS(50), act, NULL);
}
