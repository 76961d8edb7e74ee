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

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
}

bool interrupt_arrived(void)
{
    return arrived;
}
