#include "services/launcher/guardian/time_slice.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SLICE_NS = 5 * 1000 * 1000
};

void time_slice_lengthen(void)
{
    /* Read first, so that an operator's niceness and policy stay. */
    struct sched_attr attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.sched_policy == SCHED_NORMAL) {
        attributes.sched_runtime = SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}
