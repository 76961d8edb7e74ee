#include "services/cli/up/up.h"

#include "common/base/buffer.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "services/cli/terminal/output.h"
#include "services/cli/up/confinement.h"
#include "services/cli/up/files.h"
#include "services/cli/up/postgres.h"
#include "services/cli/up/services.h"
#include "services/cli/up/welcome.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The gateways of a killed instance may need a moment to let go of their ports. */
enum {
    PORT_PATIENCE_MS = 2000
};

/* libpq takes any other text for the name of a database on the machine's own server. */
static bool is_connection_string(const char *text)
{
    return text_starts_with(text, "postgresql://") || text_starts_with(text, "postgres://") ||
           strchr(text, '=');
}

/* Everything that can be refused before anything runs. */
static Problem *make_plan(arena_t *arena, plan_t *plan)
{
    plan->program = realpath("/proc/self/exe", arena_alloc(arena, PATH_MAX));
    if (!plan->program) {
        return system_problem(arena, "could not find this program through /proc");
    }
    const settings_t *settings = &plan->settings;
    if (!text_empty(settings->database_url) && !is_connection_string(settings->database_url)) {
        return problem_invalid(
            arena, "database-url",
            "SLIPWAY_DATABASE_URL must look like postgresql://USER@HOST/DATABASE");
    }
    Problem *problem =
        address_parse(arena, settings->listen, (int)settings->replicas, &plan->address);
    if (!problem) {
        problem = address_parse_bus(arena, settings, &plan->bus, &plan->advertised_bus);
    }
    if (!problem) {
        problem = services_check(arena, plan);
    }
    if (!problem) {
        problem = home_open(arena, settings->data_dir, &plan->home);
    }
    if (!problem) {
        problem = home_find_credentials(arena, settings->credentials_dir, &plan->home);
    }
    int patience_ms = plan->home.was_killed ? PORT_PATIENCE_MS : 0;
    if (!problem) {
        problem = address_check_free(arena, &plan->address, patience_ms);
    }
    if (!problem) {
        problem = address_check_free(arena, &plan->bus, patience_ms);
    }
    return problem;
}

static const char *gateway_urls(arena_t *arena, const address_t *address)
{
    buffer_t urls = {0};
    for (int replica = 0; replica < address->count; replica++) {
        buffer_printf(&urls, "%s\n", address_url(arena, address, replica));
    }
    return buffer_finish(&urls, arena);
}

static Problem *add_children(arena_t *arena, plan_t *plan, supervisor_t *supervisor)
{
    if (text_empty(plan->settings.database_url)) {
        postgres_t postgres = {0};
        Problem *problem = postgres_prepare(arena, &plan->home, &postgres);
        if (problem) {
            return problem;
        }
        plan->settings.database_url = postgres.url;
        supervisor_add(supervisor, postgres.server);
    }
    plan->confinement = plan->settings.unconfined ? NULL : confinement_prepare(arena, &plan->home);
    services_add(arena, plan, supervisor);
    /* A process of its own, so that it can wait on the API while supervision goes on. */
    supervisor_add(supervisor,
                   (child_spec_t){
                       .name = "the welcome",
                       .tier = TIER_WELCOME,
                       .spawn = {.main = welcome_main, .context = plan, .orphan_signal = SIGKILL},
                       .stop_signal = SIGKILL,
                   });
    return NULL;
}

static Problem *run(arena_t *arena, plan_t *plan)
{
    supervisor_t *supervisor = supervisor_new(arena);
    Problem *problem = add_children(arena, plan, supervisor);
    if (!problem) {
        problem = home_announce(arena, &plan->home, gateway_urls(arena, &plan->address));
    }
    if (!problem) {
        problem = supervisor_run(supervisor);
    }
    home_withdraw(arena, &plan->home);
    supervisor_destroy(&supervisor);
    return problem;
}

int up_main(int argc, char **argv)
{
    plan_t plan = {.settings = settings_read(PROGRAM_UP, "slipway up", argc, argv)};
    arena_t *arena = arena_new();
    plan.settings.database_url = settings_take_secret(arena, plan.settings.database_url);
    plan.settings.github_token = settings_take_secret(arena, plan.settings.github_token);
    log_configure("up", "",
                  (log_options_t){.least = LOG_LEVEL_INFO,
                                  .json = settings_log_options(&plan.settings).json});
    Problem *problem = make_plan(arena, &plan);
    if (!problem) {
        problem = run(arena, &plan);
    }
    if (problem) {
        output_problem(arena, problem, false);
    }
    int status = problem ? EXIT_FAILURE : EXIT_SUCCESS;
    arena_destroy(&arena);
    return status;
}
