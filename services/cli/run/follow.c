#include "services/cli/run/follow.h"

#include "common/api/transcript.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/client/watch.h"
#include "services/cli/command/request.h"
#include "services/cli/run/asker.h"
#include "services/cli/run/interrupt.h"
#include "services/cli/run/narrator.h"
#include "services/cli/run/outcome.h"
#include "services/cli/run/work_print.h"
#include "services/cli/terminal/progress.h"
#include "services/cli/terminal/wording.h"

#include <stdlib.h>

typedef struct {
    invocation_t *invocation;
    follow_options_t options;
    arena_t *scratch; /* emptied at each wake-up */
    watch_t *watch;
    transcript_t *transcript;
    narrator_t narrator;
    asker_t asker;
    int64_t started_at_ms;

    const Task *task;
    bool caught_up; /* the stream has reached the revision of our latest request */
    bool cancelled;
    bool was_reconnecting;
    bool mentioned_terminal;
} follower_t;

static void note(follower_t *follower, style_t style, const char *text)
{
    narrator_pause(&follower->narrator);
    output_note(follower->scratch, style, "%s", text);
}

static bool prints_events(const follower_t *follower)
{
    return follower->options.onlooker && follower->invocation->json;
}

static void print_event(const char *name, const void *message)
{
    buffer_t json = {0};
    buffer_printf(&json, "{\"%s\":", name);
    transcode_write(&json, message);
    buffer_append_text(&json, "}");
    output_json(json.bytes);
    buffer_free(&json);
}

static void on_entry(follower_t *follower, const Message *entry)
{
    const Message *message = transcript_add(follower->transcript, entry);
    if (entry->kind == MESSAGE__KIND__PERMISSION && !entry->continues) {
        asker_add(&follower->asker, message);
    }
    asker_forget_if_settled(&follower->asker, follower->scratch);
    if (prints_events(follower)) {
        print_event("message", entry);
    } else if (entry->seq > follower->options.after) {
        narrator_tell(&follower->narrator, follower->scratch, entry, message);
    }
}

static void mention_terminal(follower_t *follower, const Task *task)
{
    for (size_t i = 0; i < task->n_sessions && !follower->mentioned_terminal; i++) {
        if (task->sessions[i]->primary && task->sessions[i]->terminal) {
            follower->mentioned_terminal = true;
            note(follower, STYLE_DIM,
                 arena_printf(follower->scratch,
                              "The agent runs in a terminal. To watch and type: slipway attach %s",
                              task_short_id(task->id)));
        }
    }
}

static void on_task(follower_t *follower, const Task *task)
{
    if (task->revision < follower->task->revision) {
        return;
    }
    bool newly_queued = task->state == TASK__STATE__QUEUED &&
                        (!follower->caught_up || task->waiting_for != follower->task->waiting_for);
    if (prints_events(follower)) {
        print_event("task", task);
    } else if (newly_queued && !output_is_terminal(stderr)) {
        note(follower, STYLE_DIM,
             arena_printf(follower->scratch, "The task is %s.",
                          wording_task_state(follower->scratch, task)));
    }
    mention_terminal(follower, task);
    follower->task = proto_copy(follower->invocation->arena, task);
    follower->caught_up = true;
}

static Problem *take_events(follower_t *follower)
{
    watch_event_t event = {0};
    while (watch_next(follower->watch, follower->scratch, &event)) {
        if (event.deleted) {
            return problem_new(follower->scratch, 404, "not_found", "the task was deleted");
        }
        if (event.entry) {
            on_entry(follower, event.entry);
        } else {
            on_task(follower, event.task);
        }
    }
    bool reconnecting = watch_is_reconnecting(follower->watch);
    if (reconnecting && !follower->was_reconnecting && !output_is_terminal(stderr)) {
        output_note(follower->scratch, STYLE_DIM, "Lost the connection; reconnecting.");
    }
    follower->was_reconnecting = reconnecting;
    return NULL;
}

static Problem *cancel_turn(follower_t *follower)
{
    follower->cancelled = true;
    asker_drop_question(&follower->asker);
    note(follower, STYLE_ALERT, "Cancelling the turn. Press Ctrl-C again to leave at once.");
    SessionRequest *request = PROTO_NEW(follower->scratch, session_request);
    request->task_id = follower->task->id;
    Task *task = NULL;
    Problem *problem = client_call(follower->invocation->client, follower->invocation->arena,
                                   "stop_task", request, &task);
    if (!problem && task->revision > follower->task->revision) {
        follower->task = task;
        follower->caught_up = false;
    }
    /* A conflict means that the turn has just ended by itself. */
    return problem && problem->status != 409 ? problem : NULL;
}

static void show_progress(follower_t *follower)
{
    /* Even a piped answer may reach the terminal, as it does through tee. */
    if (follower->asker.question || follower->narrator.line_is_open || prints_events(follower)) {
        return;
    }
    const char *text = text_or(follower->narrator.activity, "working");
    if (watch_is_reconnecting(follower->watch)) {
        text = "reconnecting";
    } else if (follower->cancelled) {
        text = "cancelling";
    } else if (follower->task->state != TASK__STATE__RUNNING) {
        text = wording_task_state(follower->scratch, follower->task);
    }
    progress_show(follower->scratch, text, clock_monotonic_ms() - follower->started_at_ms);
}

static bool has_finished(const follower_t *follower)
{
    bool cancelled_in_queue = follower->cancelled && follower->task->state == TASK__STATE__QUEUED;
    return follower->caught_up && (cancelled_in_queue || outcome_is_final(follower->task));
}

static Problem *follow_to_end(follower_t *follower)
{
    Problem *problem = NULL;
    while (!problem && !has_finished(follower)) {
        arena_reset(follower->scratch);
        if (interrupt_arrived() && follower->options.onlooker) {
            break;
        }
        if (interrupt_arrived() && !follower->cancelled) {
            problem = cancel_turn(follower);
            continue;
        }
        show_progress(follower);
        int input = asker_descriptor(&follower->asker);
        Problem *lost = watch_wait(follower->watch, follower->scratch, input, PROGRESS_FRAME_MS);
        problem = take_events(follower);
        problem = problem ? problem : lost;
        if (!problem && follower->caught_up && !follower->cancelled) {
            asker_advance(&follower->asker, follower->scratch, &follower->narrator);
        }
    }
    return problem ? proto_copy(follower->invocation->arena, problem) : NULL;
}

/* Only a turn that has just ended well shows that the launcher is there, and will not keep us
 * waiting. */
static const TaskChanges *read_fresh_work(const follower_t *follower)
{
    invocation_t *invocation = follower->invocation;
    bool worth_asking =
        invocation->exit_status == EXIT_SUCCESS && !invocation->json && !follower->options.onlooker;
    return worth_asking ? work_read(invocation, follower->task) : NULL;
}

static void conclude(follower_t *follower)
{
    invocation_t *invocation = follower->invocation;
    if (interrupt_arrived()) {
        invocation->exit_status = EXIT_INTERRUPTED;
    } else if (!outcome_is_success(follower->task)) {
        invocation->exit_status = EXIT_FAILURE;
    }
    fputc('\n', stderr);
    if (has_finished(follower)) {
        outcome_print(invocation->arena, stderr, follower->task);
        work_print(invocation->arena, stderr, follower->task, read_fresh_work(follower));
    } else {
        note(follower, STYLE_DIM, "Stopped following. The task goes on.");
    }
    if (invocation->json && !prints_events(follower)) {
        output_message_json(follower->task);
    }
}

Problem *follow_task(invocation_t *invocation, follow_options_t options)
{
    follower_t follower = {
        .invocation = invocation,
        .options = options,
        .scratch = arena_new(),
        .watch = watch_new(invocation->client, options.task->id),
        .transcript = transcript_new(invocation->arena),
        .narrator = {.arena = invocation->arena,
                     .answers = invocation->json ? stderr : stdout,
                     .shows_prompts = options.onlooker},
        .asker = {.arena = invocation->arena, .client = invocation->client},
        .started_at_ms = clock_monotonic_ms(),
        .task = options.task,
    };
    interrupt_catch();
    Problem *problem = follow_to_end(&follower);
    narrator_pause(&follower.narrator);
    if (!problem) {
        conclude(&follower);
    }
    watch_destroy(&follower.watch);
    arena_destroy(&follower.scratch);
    return problem;
}

Problem *follow_changed_task(invocation_t *invocation, const Task *before)
{
    Task *task = NULL;
    Problem *problem = invocation_get_task(invocation, before->id, &task);
    follow_options_t options = {.task = task, .after = before->last_message_seq};
    return problem ? problem : follow_task(invocation, options);
}
