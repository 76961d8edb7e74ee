#include "services/launcher/acp/pipes.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    /* The most that a pipe can be made to hold. */
    MAX_CHUNKS_LEFT_BEHIND = 17,
    MAX_UNWRITTEN_BYTES = 64 << 20,
    LAST_WORDS_BYTES = 4096,
    /* The pipe holds a child's errors until then, so a short life costs no watching. */
    WATCH_ERRORS_AFTER_US = 250 * 1000,
};

typedef struct {
    struct event event;
    int descriptor; /* -1 once closed */
} stream_t;

struct pipes {
    pipes_handlers_t handlers;
    pipe_stock_t *stock;
    process_t *process;
    stream_t input; /* named as the child sees them */
    stream_t output;
    stream_t errors;
    buffer_t unwritten;
    buffer_t partial_line;
    buffer_t last_words;
    bool last_words_cut; /* the line that is being dropped has not ended yet */
    bool paused;
    bool closed;
};

/* One for all children, so that an idle one holds no buffer. */
static char chunk[CHUNK_BYTES];

static void close_stream(stream_t *stream)
{
    if (stream->descriptor >= 0) {
        event_del(&stream->event);
        close(stream->descriptor);
        stream->descriptor = -1;
    }
}

/* The number of bytes now in `chunk`. It gives up a stream that has ended. */
static size_t read_chunk(const pipes_t *pipes, stream_t *stream)
{
    if (stream->descriptor < 0) {
        return 0;
    }
    ssize_t size = read(stream->descriptor, chunk, sizeof chunk);
    if (size == 0) {
        event_del(&stream->event);
        pipe_stock_return(pipes->stock, stream->descriptor);
        stream->descriptor = -1;
    } else if (size < 0 && errno != EAGAIN && errno != EINTR) {
        close_stream(stream);
    }
    return size > 0 ? (size_t)size : 0;
}

static void finish_partial_line(pipes_t *pipes)
{
    buffer_t line = pipes->partial_line;
    pipes->partial_line = (buffer_t){0};
    if (line.size) {
        pipes->handlers.on_line(pipes->handlers.context, line.bytes, line.size);
    }
    buffer_free(&line);
}

static void split_lines(pipes_t *pipes, const char *rest, const char *end)
{
    while (rest < end && !pipes->closed) {
        const char *newline = memchr(rest, '\n', (size_t)(end - rest));
        size_t size = (size_t)((newline ? newline : end) - rest);
        if (pipes->partial_line.size + size > PIPES_MAX_LINE_BYTES) {
            pipes->handlers.on_overflow(pipes->handlers.context);
            return;
        }
        if (newline && pipes->partial_line.size == 0) {
            pipes->handlers.on_line(pipes->handlers.context, rest, size);
        } else {
            buffer_append(&pipes->partial_line, rest, size);
            if (newline) {
                finish_partial_line(pipes);
            }
        }
        rest += size + (newline != NULL);
    }
}

/* False if there was nothing to read. */
static bool read_output(pipes_t *pipes)
{
    size_t size = read_chunk(pipes, &pipes->output);
    split_lines(pipes, chunk, chunk + size);
    if (pipes->output.descriptor < 0) {
        finish_partial_line(pipes);
    }
    if (size && !pipes->closed) {
        pipes->handlers.on_read(pipes->handlers.context);
    }
    return size > 0;
}

/* Only whole lines are dropped: the rest of a line could be the rest of a secret. */
static bool read_errors(pipes_t *pipes)
{
    size_t size = read_chunk(pipes, &pipes->errors);
    buffer_t *words = &pipes->last_words;
    buffer_append(words, chunk, size);
    if (words->size > LAST_WORDS_BYTES) {
        buffer_consume(words, words->size - LAST_WORDS_BYTES);
        pipes->last_words_cut = true;
    }
    if (pipes->last_words_cut) {
        const char *newline = memchr(words->bytes, '\n', words->size);
        buffer_consume(words, newline ? (size_t)(newline + 1 - words->bytes) : words->size);
        pipes->last_words_cut = !newline;
    }
    return size > 0;
}

static void drain(pipes_t *pipes, bool (*read_once)(pipes_t *pipes))
{
    for (int i = 0; i < MAX_CHUNKS_LEFT_BEHIND && read_once(pipes); i++) {
    }
}

static void hang_up(const pipes_t *pipes)
{
    if (!pipes->closed) {
        pipes->handlers.on_hung_up(pipes->handlers.context);
    }
}

static void on_output(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    pipes_t *pipes = context;
    read_output(pipes);
    if (pipes->output.descriptor < 0) {
        hang_up(pipes);
    }
}

static void on_errors(UNUSED evutil_socket_t descriptor, UNUSED short what, void *pipes)
{
    read_errors(pipes);
}

static void watch_errors(evutil_socket_t descriptor, UNUSED short what, void *context)
{
    pipes_t *pipes = context;
    struct event *event = &pipes->errors.event;
    event_assign(event, event_get_base(event), descriptor, EV_READ | EV_PERSIST, on_errors, pipes);
    event_add(event, NULL);
}

/* False if the child no longer reads. */
static bool write_some(pipes_t *pipes)
{
    ssize_t size = write(pipes->input.descriptor, pipes->unwritten.bytes, pipes->unwritten.size);
    bool open = size >= 0 || errno == EAGAIN || errno == EINTR;
    buffer_consume(&pipes->unwritten, size > 0 ? (size_t)size : 0);
    if (pipes->unwritten.size == 0) {
        buffer_free(&pipes->unwritten);
    } else if (open) {
        event_add(&pipes->input.event, NULL);
    }
    return open;
}

static void on_input(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    pipes_t *pipes = context;
    if (pipes->unwritten.size > MAX_UNWRITTEN_BYTES) {
        pipes->handlers.on_overflow(pipes->handlers.context);
    } else if (!write_some(pipes)) {
        /* It may have said why before it left. */
        drain(pipes, read_output);
        hang_up(pipes);
    }
}

void pipes_write(pipes_t *pipes, buffer_t *bytes)
{
    bool in_trouble = false;
    if (pipes->closed) {
        buffer_free(bytes);
    } else if (pipes->unwritten.size) {
        buffer_append(&pipes->unwritten, bytes->bytes, bytes->size);
        buffer_free(bytes);
        in_trouble = pipes->unwritten.size > MAX_UNWRITTEN_BYTES;
    } else {
        pipes->unwritten = *bytes;
        *bytes = (buffer_t){0};
        in_trouble = !write_some(pipes);
    }
    /* From the loop, so that no handler runs inside the caller. */
    if (in_trouble) {
        event_active(&pipes->input.event, EV_WRITE, 0);
    }
}

void pipes_pause(pipes_t *pipes, bool paused)
{
    paused = paused && !pipes->closed;
    if (paused != pipes->paused && pipes->output.descriptor >= 0) {
        pipes->paused = paused;
        if (paused) {
            event_del(&pipes->output.event);
        } else {
            event_add(&pipes->output.event, NULL);
        }
    }
}

void pipes_close(pipes_t *pipes)
{
    pipes->closed = true;
    close_stream(&pipes->input);
    buffer_free(&pipes->unwritten);
    buffer_free(&pipes->partial_line);
    pipes_pause(pipes, false);
}

process_t *pipes_process(const pipes_t *pipes)
{
    return pipes->process;
}

static void on_ended(void *context, process_end_t end)
{
    pipes_t *pipes = context;
    pipes->process = NULL;
    drain(pipes, read_output);
    drain(pipes, read_errors);
    pipes->handlers.on_gone(pipes->handlers.context, end, buffer_text(&pipes->last_words));
}

static void open_stream(pipes_t *pipes, stream_t *stream, struct event_base *loop, int descriptor,
                        short awaited, event_callback_fn on_ready)
{
    stream->descriptor = descriptor;
    event_assign(&stream->event, loop, descriptor, awaited, on_ready, pipes);
}

/* Pipes, not a socket pair: a socket also wakes its reader whenever its writes are consumed. */
static bool make_pipes(pipe_stock_t *stock, int ends[3][2])
{
    if (pipe2(ends[STDIN_FILENO], O_CLOEXEC) != 0) {
        return false;
    }
    fcntl(ends[STDIN_FILENO][1], F_SETFL, O_NONBLOCK);
    for (int made = 1; made < 3; made++) {
        if (!pipe_stock_take(stock, ends[made])) {
            int error = errno;
            for (int i = 0; i < made; i++) {
                close(ends[i][0]);
                close(ends[i][1]);
            }
            errno = error;
            return false;
        }
    }
    return true;
}

pipes_t *pipes_start(const host_t *host, process_spec_t spec, pipes_handlers_t handlers)
{
    int ends[3][2];
    if (!make_pipes(host->pipe_stock, ends)) {
        return NULL;
    }
    pipes_t *pipes = memory_new(sizeof *pipes);
    pipes->handlers = handlers;
    pipes->stock = host->pipe_stock;
    spec.descriptors[STDIN_FILENO] = ends[STDIN_FILENO][0];
    spec.descriptors[STDOUT_FILENO] = ends[STDOUT_FILENO][1];
    spec.descriptors[STDERR_FILENO] = ends[STDERR_FILENO][1];
    pipes->process = process_start(host->guardian, &spec, on_ended, pipes);
    for (size_t i = 0; i < COUNT_OF(spec.descriptors); i++) {
        close(spec.descriptors[i]);
    }
    struct event_base *loop = host->service->loop;
    open_stream(pipes, &pipes->input, loop, ends[STDIN_FILENO][1], EV_WRITE, on_input);
    open_stream(pipes, &pipes->output, loop, ends[STDOUT_FILENO][0], EV_READ | EV_PERSIST,
                on_output);
    open_stream(pipes, &pipes->errors, loop, ends[STDERR_FILENO][0], 0, watch_errors);
    event_add(&pipes->output.event, NULL);
    event_add(&pipes->errors.event, &(struct timeval){.tv_usec = WATCH_ERRORS_AFTER_US});
    return pipes;
}

void pipes_destroy(pipes_t **pipes)
{
    pipes_t *self = *pipes;
    if (self) {
        close_stream(&self->output);
        close_stream(&self->errors);
        pipes_close(self);
        buffer_free(&self->last_words);
        free(self);
        *pipes = NULL;
    }
}
