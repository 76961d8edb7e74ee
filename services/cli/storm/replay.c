/* `slipway storm replay`: checks all that it is given, and only then sends anything. */
#include "services/cli/storm/replay.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/run/interrupt.h"
#include "services/cli/storm/commands.h"
#include "services/cli/storm/report.h"
#include "services/cli/storm/thresholds.h"
#include "services/cli/terminal/output.h"
#include "services/cli/up/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    REPORT_VERSION = 1,
    MAX_CONNECTIONS = 4096
};

static const char *const REPORT_FLAGS[] = {"--report", "--html"};

static replay_options_t read_options(flags_t *flags)
{
    invocation_t *invocation = flags->invocation;
    const char *via = text_or(invocation_value(invocation, "--via"), "rest");
    replay_options_t options = {.via_mcp = text_equal(via, "mcp")};
    if (!options.via_mcp && !text_equal(via, "rest")) {
        flags->problem =
            usage_problem(invocation->arena, "--via takes rest or mcp, not \"%s\"", via);
    }
    if (invocation_value(invocation, "--workspace")) {
        flags->problem = usage_problem(invocation->arena, "a replay makes a workspace of its own");
    }
    options.speed = flag_number(flags, "--speed", 1, 0.1, 1e6);
    options.slots = flag_integer(flags, "--slots", 32, 1, 100000);
    options.connections = flag_integer(flags, "--connections", 256, 1, MAX_CONNECTIONS);
    options.patience_us = (int64_t)(flag_number(flags, "--patience-s", 60, 1, 86400) * 1e6);
    return options;
}

static StormReport *begin_report(const replay_t *replay)
{
    StormReport *report = PROTO_NEW(replay->arena, storm_report);
    report->version = REPORT_VERSION;
    report->trace_source = replay->trace->source;
    report->trace_digest = replay->trace->digest;
    report->speed = replay->options.speed;
    report->via = replay->options.via_mcp ? "mcp" : "rest";
    report->slots = replay->options.slots;
    report->outcomes = PROTO_NEW(replay->arena, storm_outcomes);
    report->outcomes->tasks = (int64_t)replay->trace->plan_count;
    report->faults = PROTO_NEW(replay->arena, storm_faults);
    report->driver = PROTO_NEW(replay->arena, storm_driver);
    return report;
}

/* So that a long replay does not end with nowhere to put its report. */
static Problem *check_report_files(invocation_t *invocation)
{
    for (size_t i = 0; i < COUNT_OF(REPORT_FLAGS); i++) {
        const char *path = invocation_value(invocation, REPORT_FLAGS[i]);
        bool existed = path && file_exists(path);
        int file = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
        if (path && file < 0) {
            return system_problem(invocation->arena, "could not write %s", path);
        }
        if (path) {
            close(file);
        }
        if (path && !existed) {
            unlink(path);
        }
    }
    return NULL;
}

static Problem *write_report_files(invocation_t *invocation, const StormReport *report)
{
    static void (*const WRITERS[])(buffer_t *, const StormReport *) = {report_write_json,
                                                                       report_write_html};
    Problem *problem = NULL;
    for (size_t i = 0; i < COUNT_OF(REPORT_FLAGS); i++) {
        const char *path = invocation_value(invocation, REPORT_FLAGS[i]);
        if (!path) {
            continue;
        }
        buffer_t text = {0};
        WRITERS[i](&text, report);
        FILE *file = fopen(path, "we");
        bool written = file && fwrite(text.bytes, 1, text.size, file) == text.size;
        if (!file || fclose(file) != 0 || !written) {
            problem = system_problem(invocation->arena, "could not write %s", path);
        }
        buffer_free(&text);
    }
    return problem;
}

/* Each must answer, and some launcher must run. */
static Problem *try_gateway(arena_t *arena, const instance_t *gateway)
{
    client_t *client = client_new(gateway->url, gateway->token);
    StormLauncherList *list = NULL;
    Problem *problem = stage_list_launchers(client, arena, &list);
    client_destroy(&client);
    return problem || list->n_launchers
               ? problem
               : problem_new(arena, 503, "no_launcher", "no launcher is running");
}

static Problem *find_gateways(invocation_t *invocation, stage_t *stage)
{
    const char **urls = NULL;
    size_t count = invocation_values(invocation, "--gateway", &urls);
    stage->gateway_count = count ? count : 1;
    instance_t *gateways = ARENA_ARRAY(stage->arena, instance_t, stage->gateway_count);
    stage->gateways = gateways;
    Problem *problem = NULL;
    for (size_t i = 0; !problem && i < stage->gateway_count; i++) {
        problem = instance_find_at(stage->arena, invocation_value(invocation, "--data-dir"),
                                   count ? urls[i] : NULL, &gateways[i]);
        problem = problem ? problem : try_gateway(stage->arena, &gateways[i]);
    }
    return problem;
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Neither Ctrl-C, a cancelled job, a closed terminal nor a closed pipe may skip the cleaning
     * up. */
    interrupt_catch();
    interrupt_catch_termination();
    signal(SIGPIPE, SIG_IGN);
}

static Problem *play(invocation_t *invocation, replay_t *replay, const thresholds_t *thresholds)
{
    StormReport *report = replay->report;
    report->workspace = replay->stage->workspace->name;
    report->gateways = (int32_t)replay->stage->gateway_count;
    replay_run(replay);
    thresholds_apply(invocation->arena, thresholds, report);
    if (invocation->json) {
        output_message_json(report);
    } else {
        report_print(invocation->arena, report);
    }
    fflush(stdout);
    invocation->exit_status =
        report->verdict == STORM_REPORT__VERDICT__PASSED ? EXIT_SUCCESS : EXIT_FAILURE;
    return write_report_files(invocation, report);
}

/* The verdict is about the storm, so what goes wrong here is only said. */
static void leave_stage(invocation_t *invocation, const stage_t *stage)
{
    arena_t *arena = invocation->arena;
    if (invocation_value(invocation, "--keep")) {
        output_note(arena, STYLE_DIM, "Kept workspace %s. `slipway storm clean` removes it.",
                    stage->workspace->name);
        return;
    }
    if (interrupt_arrived()) {
        output_note(arena, STYLE_DIM,
                    "Cleaning up. Ctrl-C again leaves that to `slipway storm clean`.");
    }
    const Problem *problem = stage_remove(stage);
    if (problem) {
        output_problem(arena, problem, false);
    }
}

Problem *storm_replay(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    flags_t flags = {.invocation = invocation};
    trace_t trace = {0};
    stage_t stage = {.arena = arena};
    replay_t replay = {
        .arena = arena, .trace = &trace, .stage = &stage, .options = read_options(&flags)};
    thresholds_t thresholds = thresholds_from_flags(&flags);
    Problem *problem = flags.problem;
    problem = problem ? problem : trace_read(arena, invocation_value(invocation, "TRACE"), &trace);
    if (problem) {
        return problem;
    }
    replay.report = begin_report(&replay);
    const char *baseline = invocation_value(invocation, "--baseline");
    problem =
        baseline ? thresholds_read_baseline(arena, baseline, replay.report, &thresholds) : NULL;
    problem = problem ? problem : check_report_files(invocation);
    problem = problem ? problem : find_gateways(invocation, &stage);
    if (problem) {
        return problem;
    }
    prepare_process();
    stage.client = client_new(stage.gateways[0].url, stage.gateways[0].token);
    problem = stage_set_up(&stage, &trace, replay.options.slots);
    problem = problem ? problem : play(invocation, &replay, &thresholds);
    if (stage.workspace) {
        leave_stage(invocation, &stage);
    }
    client_destroy(&stage.client);
    invocation->exit_status = interrupt_arrived() ? EXIT_INTERRUPTED : invocation->exit_status;
    return problem;
}
