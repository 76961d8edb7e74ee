#include "services/cli/up/welcome.h"

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "services/cli/data_folder.h"
#include "services/cli/terminal/grid.h"
#include "services/cli/terminal/wording.h"
#include "services/cli/up/agent_profiles.h"
#include "services/cli/up/demo.h"
#include "services/cli/up/files.h"

#include <curl/curl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUICK_POLL_MS = 10,
    SLOW_POLL_MS = 250,
    SLOW_START_MS = 15000,
    PROBE_TIMEOUT_S = 5
};

static size_t collect(char *bytes, size_t size, size_t count, void *body)
{
    buffer_append(body, bytes, size * count);
    return size * count;
}

/* One launcher makes a gateway ready, but a task's checkout may be on any of them. */
static bool is_ready(CURL *probe, int launchers)
{
    static const char READY[] = "ready\nlaunchers: ";
    buffer_t body = {0};
    curl_easy_setopt(probe, CURLOPT_WRITEDATA, &body);
    bool ready = curl_easy_perform(probe) == CURLE_OK &&
                 text_starts_with(buffer_text(&body), READY) &&
                 strtol(body.bytes + strlen(READY), NULL, 10) >= launchers;
    buffer_free(&body);
    return ready;
}

/* There is no limit: a database may come back, and a migration may be long. */
static void wait_until_ready(arena_t *arena, const plan_t *plan)
{
    CURL *probe = curl_easy_init();
    curl_easy_setopt(probe, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(probe, CURLOPT_TIMEOUT, (long)PROBE_TIMEOUT_S);
    curl_easy_setopt(probe, CURLOPT_WRITEFUNCTION, collect);
    int64_t slow_from_ms = clock_monotonic_ms() + SLOW_START_MS;
    bool slow = false;
    for (int replica = 0; replica < plan->address.count; replica++) {
        const char *url = address_url(arena, &plan->address, replica);
        curl_easy_setopt(probe, CURLOPT_URL, arena_printf(arena, "%s/readyz", url));
        while (!is_ready(probe, plan->address.count)) {
            if (!slow && clock_monotonic_ms() > slow_from_ms) {
                slow = true;
                log_warning("%s is not ready yet; the services' logs are in %s", url,
                            home_file(arena, &plan->home, HOME_LOGS));
            }
            poll(NULL, 0, slow ? SLOW_POLL_MS : QUICK_POLL_MS);
        }
    }
    curl_easy_cleanup(probe);
}

static bool is_on_path(arena_t *arena, const plan_t *plan)
{
    return path_leads_to(program_on_path(arena, "slipway"), plan->program);
}

/* What reaches this program and this instance from a new terminal, in any folder. */
static const char *command_to_type(arena_t *arena, const plan_t *plan)
{
    const char *program =
        is_on_path(arena, plan) ? "slipway" : wording_shell(arena, &plan->program, 1);
    unsetenv("SLIPWAY_DATA_DIR");
    if (path_leads_to(data_folder_find_running(arena, ""), plan->home.path)) {
        return program;
    }
    return arena_printf(arena, "SLIPWAY_DATA_DIR=%s %s", wording_shell(arena, &plan->home.path, 1),
                        program);
}

static void print_summary(arena_t *arena, const plan_t *plan, const agents_found_t *agents)
{
    const char *url = address_url(arena, &plan->address, 0);
    output_text(arena, stdout, STYLE_GOOD, "Slipway is running.");
    output_line(arena, " Ctrl-C stops it.\n");
    grid_t grid = {.arena = arena, .indent = 2};
    grid_add_field(&grid, "Sign in", arena_printf(arena, "%s/#token=%s", url, plan->home.token));
    grid_add_field(&grid, "Data", plan->home.path);
    grid_add_field(&grid, "Agents", text_or(agents->names, "none found on the PATH"));
    if (plan->bus.count) {
        grid_add_field(&grid, "Machines", "add one with `slipway launcher invite`");
    }
    grid_print(&grid);
    if (!text_empty(agents->advice)) {
        output_line(arena, "\n%s", agents->advice);
    }
    fflush(stdout);
}

static void suggest(arena_t *arena, const char *purpose, const char *command, const char *arguments)
{
    output_text(arena, stdout, STYLE_DIM, arena_printf(arena, "  # %s\n", purpose));
    output_line(arena, "  %s %s", command, arguments);
}

static void print_next_steps(arena_t *arena, const plan_t *plan, const agents_found_t *agents,
                             const demo_tasks_t *demo)
{
    const char *slipway = command_to_type(arena, plan);
    output_text(arena, stdout, STYLE_BOLD, "\nTry next, in another terminal:\n");
    if (demo->launched_id) {
        suggest(arena, "see the sample tasks", slipway, "task list");
        suggest(arena, "continue that conversation, and answer a permission request", slipway,
                arena_printf(arena, "run --task %s \"Ask permission, then add a note\"",
                             demo->launched_id));
        suggest(arena, "inside a git repository of yours: launch the scripted agent", slipway,
                "run --agent " DEMO_PROFILE " \"Leave a note\"");
    }
    if (demo->failed_id) {
        suggest(arena, "recover the task whose base branch is gone", slipway,
                arena_printf(arena, "task recover %s", demo->failed_id));
    }
    if (!text_empty(agents->names)) {
        suggest(arena, "inside a git repository of yours: launch a real agent", slipway,
                "run \"Explain how this project is laid out\"");
    } else if (!demo->launched_id) {
        suggest(arena, "add any agent that speaks ACP, or restart with --demo for a scripted one",
                slipway, "agent add --help");
    }
    if (!is_on_path(arena, plan)) {
        const char *folder = dirname(arena_text(arena, plan->program));
        suggest(arena, "to type just `slipway`", "export",
                arena_printf(arena, "PATH=%s:\"$PATH\"", wording_shell(arena, &folder, 1)));
    }
}

int welcome_main(arena_t *arena, const void *context)
{
    const plan_t *plan = context;
    signal(SIGPIPE, SIG_IGN);
    client_t *client = client_new(address_url(arena, &plan->address, 0), plan->home.token);
    wait_until_ready(arena, plan);

    agents_found_t agents = {0};
    Problem *problem = agent_profiles_provide(arena, client, &agents);
    if (problem) {
        log_warning("could not make profiles for the agents on the PATH: %s", problem->detail);
    }
    print_summary(arena, plan, &agents);

    demo_tasks_t demo = {0};
    problem = plan->settings.demo ? demo_run(arena, client, plan, &demo) : NULL;
    if (problem) {
        output_problem(arena, problem, false);
    }
    print_next_steps(arena, plan, &agents, &demo);
    client_destroy(&client);
    return EXIT_SUCCESS;
}
