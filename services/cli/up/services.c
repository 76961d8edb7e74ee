#include "services/cli/up/services.h"

#include "common/base/text.h"
#include "services/cli/up/confinement.h"
#include "services/cli/up/files.h"

#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    program_t program;
    tier_t tier;
} service_kind_t;

static const service_kind_t SERVICES[] = {
    {"workflow-engine", PROGRAM_ENGINE, TIER_CONTROL},
    {"error-projector", PROGRAM_PROJECTOR, TIER_CONTROL},
    {"gateway", PROGRAM_GATEWAY, TIER_CONTROL},
    {"launcher", PROGRAM_LAUNCHER, TIER_LAUNCHERS},
};

static const char *program_path(arena_t *arena, const plan_t *plan, const service_kind_t *kind)
{
    return arena_printf(arena, "%s/slipway-%s", dirname(arena_text(arena, plan->program)),
                        kind->name);
}

Problem *services_check(arena_t *arena, const plan_t *plan)
{
    for (size_t i = 0; i < COUNT_OF(SERVICES); i++) {
        const char *path = program_path(arena, plan, &SERVICES[i]);
        if (access(path, X_OK) != 0) {
            return problem_with_hint(system_problem(arena, "cannot run \"%s\"", path),
                                     "The four services must be in the same folder as `slipway`.");
        }
    }
    return NULL;
}

/* Those that libcurl reads on its way to GitHub. */
static bool is_proxy_setting(const char *variable)
{
    static const char *const NAMES[] = {"https_proxy=", "all_proxy=", "no_proxy="};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strncasecmp(variable, NAMES[i], strlen(NAMES[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* A launcher needs the user's variables for git and the agents, but none that lead to Slipway or
 * its database. The others need only what it takes to load and check a program. */
static bool is_inherited(const service_kind_t *kind, const char *variable)
{
    static const char *const FOR_ALL[] = {
        "ASAN_OPTIONS=", "LSAN_OPTIONS=", "UBSAN_OPTIONS=", "LD_LIBRARY_PATH="};
    if (kind->program == PROGRAM_LAUNCHER) {
        return !text_starts_with(variable, "SLIPWAY_") && !text_starts_with(variable, "PG");
    }
    if (kind->program == PROGRAM_ENGINE && is_proxy_setting(variable)) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(FOR_ALL); i++) {
        if (text_starts_with(variable, FOR_ALL[i])) {
            return true;
        }
    }
    return false;
}

static const char *const *environment_for(arena_t *arena, const plan_t *plan,
                                          const service_kind_t *kind, int replica)
{
    const home_t *home = &plan->home;
    settings_t settings = plan->settings;
    settings.operator_token = home->token;
    settings.credentials_dir = home->credentials;
    settings.listen = address_listen(arena, &plan->address, replica);
    settings.gateway_url = address_url(arena, &plan->address, replica);
    settings.launcher_dir =
        arena_printf(arena, "%s/" HOME_LAUNCHERS "/%d", home->path, replica + 1);
    settings.bus_dir = home_file(
        arena, home, kind->program == PROGRAM_LAUNCHER ? HOME_LAUNCHER_BUS : HOME_PRIVATE_BUS);
    /* Only launchers come from other machines, and they dial only engines. */
    bool has_port = plan->bus.count && kind->program == PROGRAM_ENGINE;
    settings.bus_secret = has_port ? home->bus_secret : "";
    settings.bus_listen = has_port ? address_listen(arena, &plan->bus, replica) : "";
    settings.bus_advertise = has_port ? address_listen(arena, &plan->advertised_bus, replica) : "";

    const char **variables = NULL;
    size_t count = 0;
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        const char *value = setting_value(arena, &settings, setting);
        if ((setting->programs & kind->program) && !text_empty(value)) {
            const char *name = setting_variable(arena, setting);
            ARENA_PUSH(arena, variables, count, arena_printf(arena, "%s=%s", name, value));
        }
    }
    for (char **variable = environ; *variable; variable++) {
        if (is_inherited(kind, *variable)) {
            ARENA_PUSH(arena, variables, count, *variable);
        }
    }
    ARENA_PUSH(arena, variables, count, NULL);
    return variables;
}

/* A line is a time, a level and a message. Anything else, such as a crash report, is shown too. */
static bool is_alarming(const char *line)
{
    return !log_line_is_routine(line);
}

static Problem *confine(arena_t *arena, const void *confinement)
{
    return confinement_enter(arena, confinement);
}

static child_spec_t service_spec(arena_t *arena, const plan_t *plan, const service_kind_t *kind,
                                 int replica)
{
    const char *instance = arena_printf(arena, "%d", replica + 1);
    const char *const arguments[] = {program_path(arena, plan, kind), "--instance", instance, NULL};
    return (child_spec_t){
        .name = arena_printf(arena, "%s/%s", kind->name, instance),
        .tier = kind->tier,
        .spawn = {.arguments = arena_copy(arena, (const void *)arguments, sizeof arguments),
                  .environment = environment_for(arena, plan, kind, replica),
                  .prepare =
                      plan->confinement && kind->program == PROGRAM_LAUNCHER ? confine : NULL,
                  .context = plan->confinement,
                  .orphan_signal = SIGKILL},
        .stop_signal = SIGINT, /* SIGTERM would wait for the turns in progress */
        .log_path = arena_printf(arena, "%s/" HOME_LOGS "/%s-%s.log", plan->home.path, kind->name,
                                 instance),
        .is_alarming = is_alarming,
    };
}

void services_add(arena_t *arena, const plan_t *plan, supervisor_t *supervisor)
{
    for (size_t i = 0; i < COUNT_OF(SERVICES); i++) {
        for (int replica = 0; replica < plan->settings.replicas; replica++) {
            supervisor_add(supervisor, service_spec(arena, plan, &SERVICES[i], replica));
        }
    }
}
