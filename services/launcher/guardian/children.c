#include "services/launcher/guardian/children.h"

#include "common/base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_STARTED = 127
};

/* Kept open: it is read after every exit, and must not depend on a free descriptor. */
static int list_descriptor = -1;

bool children_adopt_orphans(void)
{
    list_descriptor = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    return list_descriptor >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

/* It runs in its parent's memory, so it makes only system calls. */
__attribute__((noinline)) static _Noreturn void become(const process_spec_t *spec,
                                                       volatile int *error)
{
    /* Others get only a group: the guardian's session has no terminal, and a new one costs more. */
    bool leads = spec->on_terminal ? setsid() > 0 && ioctl(spec->descriptors[0], TIOCSCTTY, 0) == 0
                                   : setpgid(0, 0) == 0;
    bool ready = leads && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
                 prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir(spec->folder) == 0;
    for (int target = 0; ready && target < (int)COUNT_OF(spec->descriptors); target++) {
        ready = dup2(spec->descriptors[target], target) == target;
    }
    if (ready) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(spec->arguments[0], (char *const *)spec->arguments);
    }
    *error = errno;
    _exit(EXIT_NOT_STARTED);
}

pid_t children_start(const process_spec_t *spec)
{
    static volatile int error;
    error = 0;
    /* execvp takes both the search path and the child's environment from here. */
    char **own_environment = environ;
    environ = (char **)spec->environment;
    /* posix_spawn cannot make the child a subreaper, and fork copies page tables. */
    pid_t id = vfork(); /* NOLINT(*vfork,*unsafe-functions) */
    if (id == 0) {
        become(spec, &error); /* NOLINT(*Vfork) */
    }
    environ = own_environment;
    if (id < 0) {
        return -errno;
    }
    if (error) {
        waitpid(id, NULL, 0);
        return -error;
    }
    return id;
}

static buffer_t read_list(void)
{
    buffer_t list = {0};
    char chunk[4096];
    ssize_t size = 0;
    while ((size = pread(list_descriptor, chunk, sizeof chunk, (off_t)list.size)) > 0) {
        buffer_append(&list, chunk, (size_t)size);
    }
    return list;
}

/* The ids are those of /proc's namespace, which need not be ours. */
static bool is_child(pid_t id)
{
    siginfo_t state;
    return waitid(P_PID, (id_t)id, &state, WEXITED | WNOHANG | WNOWAIT) == 0;
}

size_t children_kill(bool (*spared)(void *context, pid_t id), void *context)
{
    buffer_t list = read_list();
    size_t reached = 0;
    char *rest = (char *)buffer_text(&list);
    for (pid_t id = 0; (id = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        if (!(spared && spared(context, id)) && is_child(id)) {
            reached += kill(id, SIGKILL) == 0;
        }
    }
    buffer_free(&list);
    return reached;
}

void children_kill_all(void)
{
    while (children_kill(NULL, NULL) > 0) {
        waitpid(-1, NULL, 0);
        while (waitpid(-1, NULL, WNOHANG) > 0) {
        }
    }
}
