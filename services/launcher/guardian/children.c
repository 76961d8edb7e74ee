#include "services/launcher/guardian/children.h"

#include "common/base/buffer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Kept open: it is read after every exit, and must not depend on a free descriptor. */
static int list_descriptor = -1;

bool children_adopt_orphans(void)
{
    list_descriptor = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    return list_descriptor >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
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
