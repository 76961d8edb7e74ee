#include "services/launcher/git/child.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/service/alarm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_OUTPUT_BYTES = 128 * 1024 * 1024,
    KEPT_MESSAGE_BYTES = 64 * 1024,
    READ_BYTES = 64 * 1024,
    GRACE_MS = 2000,
};

typedef struct {
    child_t *child;
    struct event *readable; /* NULL if the stream is not collected */
    int write_end;
    buffer_t text;
    bool cut;
} stream_t;

struct child {
    fiber_t *fiber;
    process_t *process; /* NULL once it has ended */
    process_end_t end;
    alarm_t *deadline;
    bool stopping;
    bool timed_out;
    size_t output_limit;
    stream_t output;
    stream_t messages;
};

void child_stop(child_t *child)
{
    if (child->process && !child->stopping) {
        child->stopping = true;
        process_terminate(child->process);
        alarm_after(child->deadline, GRACE_MS);
    }
}

static void on_deadline(void *context)
{
    child_t *child = context;
    if (child->stopping) {
        process_kill(child->process);
    } else {
        child->timed_out = true;
        child_stop(child);
    }
}

static void on_ended(void *context, process_end_t end)
{
    child_t *child = context;
    child->process = NULL;
    child->end = end;
    alarm_stop(child->deadline);
    fiber_wake(child->fiber);
}

/* Returns whether there may be more to read at once. */
static bool stream_read(stream_t *stream)
{
    static char bytes[READ_BYTES];
    ssize_t size = read(event_get_fd(stream->readable), bytes, sizeof bytes);
    if (size == 0) {
        event_del(stream->readable);
    }
    if (size <= 0) {
        return false;
    }
    bool keeps_end = stream == &stream->child->messages;
    if (!keeps_end && stream->text.size > stream->child->output_limit) {
        stream->cut = true;
        child_stop(stream->child);
        return false;
    }
    buffer_append(&stream->text, bytes, (size_t)size);
    if (keeps_end && stream->text.size / 2 > KEPT_MESSAGE_BYTES) {
        stream->cut = true;
        buffer_consume(&stream->text, stream->text.size - KEPT_MESSAGE_BYTES);
    }
    return true;
}

static void on_readable(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    stream_read(context);
}

static bool stream_open(stream_t *stream, child_t *child, struct event_base *loop)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    stream->child = child;
    stream->write_end = ends[1];
    stream->readable = event_new(loop, ends[0], EV_READ | EV_PERSIST, on_readable, stream);
    event_add(stream->readable, NULL);
    return true;
}

static void stream_drain(stream_t *stream)
{
    bool more = stream->readable != NULL;
    while (more) {
        more = stream_read(stream);
    }
}

static void stream_close(stream_t *stream)
{
    if (stream->readable) {
        int read_end = event_get_fd(stream->readable);
        event_free(stream->readable);
        close(read_end);
        close(stream->write_end);
    }
    buffer_free(&stream->text);
}

void child_destroy(child_t **child)
{
    if (*child) {
        stream_close(&(*child)->output);
        stream_close(&(*child)->messages);
        alarm_destroy(&(*child)->deadline);
        free(*child);
        *child = NULL;
    }
}

static void start(child_t *child, const yard_t *yard, const child_spec_t *spec)
{
    struct event_base *loop = yard->service->loop;
    bool collects_output = spec->output < 0 && !spec->only_chats;
    if (!stream_open(&child->messages, child, loop) ||
        (collects_output && !stream_open(&child->output, child, loop))) {
        child->end.start_error = errno;
        return;
    }
    int output = spec->only_chats ? child->messages.write_end : spec->output;
    process_spec_t process = {
        .arguments = spec->arguments,
        .environment = spec->environment,
        .folder = spec->folder,
        .descriptors = {spec->input, collects_output ? child->output.write_end : output,
                        child->messages.write_end},
    };
    child->deadline = alarm_new(loop, on_deadline, child);
    alarm_after(child->deadline, spec->timeout_s * 1000);
    child->process = process_start(yard->guardian, &process, on_ended, child);
}

/* Half a line may hold half a secret, which redaction would not recognise. */
static const char *whole_lines(arena_t *arena, const stream_t *stream)
{
    const char *text = text_repair(arena, buffer_text(&stream->text), stream->text.size);
    return stream->cut ? strchrnul(text, '\n') : text;
}

outcome_t child_run(job_t *job, const child_spec_t *spec)
{
    if (!job_ok(job)) {
        return (outcome_t){
            .end.start_error = ECANCELED, .output = arena_text(job->arena, ""), .messages = ""};
    }
    child_t *child = memory_new(sizeof *child);
    child->fiber = job->fiber;
    child->output_limit = spec->output_limit ? spec->output_limit : MAX_OUTPUT_BYTES;
    job->child = child;
    start(child, job->yard, spec);
    while (child->process) {
        fiber_wait(job->fiber);
    }
    stream_drain(&child->output);
    stream_drain(&child->messages);
    process_end_t end = child->end;
    outcome_t outcome = {
        .succeeded = !end.start_error && !end.exit_code && !end.signal_number && !child->stopping &&
                     !child->output.cut,
        .end = end,
        .timed_out_s = child->timed_out ? spec->timeout_s : 0,
        .overflowed = child->output.cut,
        .output = arena_copy(job->arena, child->output.text.bytes, child->output.text.size),
        .output_size = child->output.text.size,
        .messages = whole_lines(job->arena, &child->messages),
    };
    child_destroy(&job->child);
    return outcome;
}
