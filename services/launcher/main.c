#include "common/api/labels.h"
#include "common/base/log.h"
#include "common/service/queue_meter.h"
#include "services/launcher/capacity.h"
#include "services/launcher/launcher.h"

#include <sys/param.h>

enum {
    PAUSE_PER_STARTING_AGENT_US = 20,
    SHORTEST_PAUSE_US = 100,
    LONGEST_PAUSE_US = 2000,
};

/* Agents that start evict this process from the processor's caches, so in a storm it is cheaper to
 * answer many at once than each as it speaks. Those that are still starting fill the pause. */
static int64_t pause_us(void)
{
    int64_t wanted_us = queue_depth(QUEUE_STARTING_AGENTS) * PAUSE_PER_STARTING_AGENT_US;
    return wanted_us < SHORTEST_PAUSE_US ? 0 : MIN(wanted_us, LONGEST_PAUSE_US);
}

static bool labels_are_valid(const settings_t *settings)
{
    arena_t *arena = arena_new();
    size_t count = 0;
    const char **labels = labels_split(arena, settings->launcher_labels, &count);
    const Problem *problem = labels_check(arena, "the list", labels, count);
    if (problem) {
        log_error("SLIPWAY_LAUNCHER_LABELS: %s", problem->detail);
    }
    bool valid = !problem;
    arena_destroy(&arena);
    return valid;
}

int main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_LAUNCHER, "launcher", argc, argv);
    if (!service->settings.launcher_slots) {
        service->settings.launcher_slots = capacity_default_slots(capacity_memory_bytes(""));
    }
    service->pause_us = pause_us;
    int exit_code = labels_are_valid(&service->settings) ? launcher_run(service) : 2;
    service_destroy(&service);
    return exit_code;
}
