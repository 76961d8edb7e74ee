#include "services/cli/attach/console.h"

#include "common/base/memory.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

enum {
    ANSWER_MS = 50,
    MAX_CELLS = 1000
};

/* The cursor is saved first, because leaving the scrolling region or the second screen moves it. */
static const char USUAL_MODES[] = "\0337\033[r\033[?1047l\0338"
                                  "\033[0m\033(B\033[?25h\033[?7h" /* colours, cursor, wrapping */
                                  "\033[?1l\033>\033[<u\033[>4m"   /* the encodings of keys */
                                  "\033[?1000l\033[?1002l\033[?1003l\033[?1006l" /* the mouse */
                                  "\033[?1004l\033[?2004l\r\n";                  /* focus, pastes */

static struct termios saved;
static volatile sig_atomic_t is_raw;
static volatile sig_atomic_t shows_on_terminal;

bool console_show(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(STDOUT_FILENO, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        done += (size_t)MAX(written, 0);
    }
    return true;
}

void console_restore(void)
{
    if (shows_on_terminal) {
        shows_on_terminal = false;
        console_show(USUAL_MODES, sizeof USUAL_MODES - 1);
    }
    if (is_raw) {
        is_raw = false;
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved);
    }
}

static void on_fatal_signal(int number)
{
    console_restore();
    raise(number);
}

void console_make_raw(void)
{
    static const int FATAL[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGPIPE};
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(FATAL); i++) {
        sigaction(FATAL[i], &action, NULL);
    }
    shows_on_terminal = isatty(STDOUT_FILENO);
    if (tcgetattr(STDIN_FILENO, &saved) == 0) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        is_raw = true;
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
}

void console_forget_answers(void)
{
    if (is_raw) {
        tcdrain(STDOUT_FILENO);
        poll(NULL, 0, ANSWER_MS);
        tcflush(STDIN_FILENO, TCIFLUSH);
    }
}

void console_read_size(int *columns, int *rows)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col && window.ws_row) {
        *columns = MIN(window.ws_col, MAX_CELLS);
        *rows = MIN(window.ws_row, MAX_CELLS);
    }
}
