#include "services/launcher/terminal/pty.h"

#include "common/base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    READ_BYTES = 16 * 1024,
    /* More than the kernel holds for a terminal. */
    MAX_LAST_READS = 64
};

struct pty {
    int master; /* -1 once hung up */
    /* Kept, to ask what the program has read, and so that the master never reads as closed. */
    int slave;
    process_t *process;
    struct event *readable;
    struct event *writable;
    buffer_t unsent;
    pty_handlers_t handlers;
};

static bool read_once(const pty_t *pty)
{
    char bytes[READ_BYTES];
    ssize_t size = pty->master >= 0 ? read(pty->master, bytes, sizeof bytes) : 0;
    if (size > 0) {
        pty->handlers.on_output(pty->handlers.context, bytes, (size_t)size);
    }
    return size > 0;
}

static void on_readable(UNUSED evutil_socket_t master, UNUSED short what, void *context)
{
    read_once(context);
}

static void on_writable(evutil_socket_t master, UNUSED short what, void *context)
{
    pty_t *pty = context;
    ssize_t size = write(master, pty->unsent.bytes, pty->unsent.size);
    if (size >= 0 || errno != EAGAIN) {
        buffer_consume(&pty->unsent, size >= 0 ? (size_t)size : pty->unsent.size);
    }
    if (pty->unsent.size) {
        event_add(pty->writable, NULL);
    }
}

static void on_ended(void *context, process_end_t end)
{
    pty_t *pty = context;
    pty->process = NULL;
    for (int i = 0; i < MAX_LAST_READS && read_once(pty); i++) {
    }
    pty->handlers.on_gone(pty->handlers.context, end);
}

static int open_slave(int master)
{
    int slave =
        unlockpt(master) == 0 ? ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    struct termios modes;
    if (slave >= 0 && tcgetattr(slave, &modes) == 0) {
        modes.c_iflag |= IUTF8;
        tcsetattr(slave, TCSANOW, &modes);
    }
    return slave;
}

pty_t *pty_start(struct event_base *loop, guardian_t *guardian, process_spec_t spec,
                 pty_size_t size, pty_handlers_t handlers)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (master < 0) {
        return NULL;
    }
    int slave = open_slave(master);
    if (slave < 0) {
        int error = errno;
        close(master);
        errno = error;
        return NULL;
    }
    pty_t *pty = memory_new(sizeof *pty);
    *pty = (pty_t){.master = master, .slave = slave, .handlers = handlers};
    pty->readable = event_new(loop, master, EV_READ | EV_PERSIST, on_readable, pty);
    pty->writable = event_new(loop, master, EV_WRITE, on_writable, pty);
    pty_resize(pty, size);
    pty_pause(pty, false);
    for (size_t i = 0; i < COUNT_OF(spec.descriptors); i++) {
        spec.descriptors[i] = slave;
    }
    spec.on_terminal = true;
    pty->process = process_start(guardian, &spec, on_ended, pty);
    return pty;
}

void pty_hang_up(pty_t *pty)
{
    if (pty->master >= 0) {
        event_del(pty->readable);
        event_del(pty->writable);
        close(pty->master);
        pty->master = -1;
    }
}

void pty_destroy(pty_t **pty)
{
    pty_t *self = *pty;
    if (!self) {
        return;
    }
    pty_hang_up(self);
    close(self->slave);
    event_free(self->readable);
    event_free(self->writable);
    buffer_free(&self->unsent);
    free(self);
    *pty = NULL;
}

void pty_write(pty_t *pty, const char *bytes, size_t size)
{
    if (pty->master >= 0 && size) {
        buffer_append(&pty->unsent, bytes, size);
        event_add(pty->writable, NULL);
    }
}

size_t pty_unsent_bytes(const pty_t *pty)
{
    return pty->unsent.size;
}

bool pty_has_unread_input(const pty_t *pty)
{
    int unread = 0;
    return pty->unsent.size || (ioctl(pty->slave, FIONREAD, &unread) == 0 && unread > 0);
}

bool pty_is_in_line_mode(const pty_t *pty)
{
    struct termios modes;
    return tcgetattr(pty->slave, &modes) == 0 && (modes.c_lflag & ICANON);
}

void pty_resize(pty_t *pty, pty_size_t size)
{
    struct winsize window = {.ws_col = (unsigned short)size.columns,
                             .ws_row = (unsigned short)size.rows};
    ioctl(pty->slave, TIOCSWINSZ, &window);
}

void pty_pause(pty_t *pty, bool paused)
{
    if (paused) {
        event_del(pty->readable);
    } else if (pty->master >= 0) {
        event_add(pty->readable, NULL);
    }
}

process_t *pty_process(const pty_t *pty)
{
    return pty->process;
}
