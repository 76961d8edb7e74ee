#include "services/cli/run/interrupt.h"

#include "services/cli/command/command.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t arrived;

static void on_interrupt(UNUSED int signal_number)
{
    if (arrived) {
        UNUSED ssize_t written = write(STDERR_FILENO, "\n", 1);
        _exit(EXIT_INTERRUPTED);
    }
    arrived = 1;
}

static const struct sigaction ACTION = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};

void interrupt_catch(void)
{
    sigaction(SIGINT, &ACTION, NULL);
}

/* A terminal that closes often sends two, and the second is not meant as one. */
static void on_hangup(UNUSED int signal_number)
{
    arrived = 1;
}

void interrupt_catch_termination(void)
{
    sigaction(SIGTERM, &ACTION, NULL);
    if (signal(SIGHUP, on_hangup) == SIG_IGN) {
        signal(SIGHUP, SIG_IGN); /* under nohup */
    }
}

bool interrupt_arrived(void)
{
    return arrived;
}
