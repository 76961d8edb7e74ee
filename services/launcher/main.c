#include "common/api/labels.h"
#include "common/base/log.h"
#include "services/launcher/capacity.h"
#include "services/launcher/launcher.h"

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
    int exit_code = labels_are_valid(&service->settings) ? launcher_run(service) : 2;
    service_destroy(&service);
    return exit_code;
}
