#include "services/launcher/execution/probe.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/check.h"
#include "services/launcher/acp/acp.h"
#include "services/launcher/execution/agent_log.h"
#include "services/launcher/execution/states.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A person is waiting, and so is a gateway. */
    MAX_TIMEOUT_S = 60,
    STOPPING_GRACE_MS = 1000,
};

struct probe {
    arena_t *arena;
    const host_t *host;
    Order__Start *start;
    environment_t environment;
    const char *folder;
    transcript_t transcript;
    driver_t *driver;
    alarm_t *deadline;
    bool stopping;
    FailureFacts *failure;
    const char *evidence;
    probe_done_fn *done;
    void *context;
};

static int32_t timeout_s(const probe_t *probe)
{
    return (int32_t)MIN(probe->host->service->settings.start_timeout_s, MAX_TIMEOUT_S);
}

static void add_success(const probe_t *probe, CheckReport *report)
{
    arena_t *arena = probe->arena;
    const char *name = probe->start->profile->name;
    bool signed_in = probe->driver && probe->driver->signed_in;
    check_add(arena, report, CHECK__SUBJECT__AGENT, name, CHECK__STATUS__OK,
              probe->driver ? "it starts and opens a session" : "its program is installed");
    check_add(arena, report, CHECK__SUBJECT__SIGN_IN, name,
              signed_in ? CHECK__STATUS__OK : CHECK__STATUS__UNKNOWN,
              signed_in ? "it says that it has credentials" : "only a prompt would tell");
}

static void finish(probe_t *probe, const char *last_words)
{
    arena_t *arena = probe->arena;
    const char *name = probe->start->profile->name;
    CheckReport *report = PROTO_NEW(arena, check_report);
    const FailureFacts *failure = probe->failure;
    if (!failure) {
        add_success(probe, report);
    } else if (failure->cause == FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED) {
        check_add(arena, report, CHECK__SUBJECT__AGENT, name, CHECK__STATUS__OK, "it starts");
        check_add_failure(arena, report, CHECK__SUBJECT__SIGN_IN, name, failure);
    } else {
        check_add_failure(arena, report, CHECK__SUBJECT__AGENT, name, failure);
    }
    if (failure) {
        agent_log_failure(probe->host->service, probe->start, failure, LOG_NO_SUBJECT,
                          probe->evidence, last_words);
    }
    probe->done(probe->context, report);
}

static void record_failure(probe_t *probe, const FailureFacts *facts, const char *evidence)
{
    probe->failure = proto_copy(probe->arena, facts);
    probe->failure->error_stamp = id_new(probe->arena);
    probe->failure->stage = probe->driver ? probe->driver->stage : FAILURE_FACTS__STAGE__SPAWN;
    probe->failure->known_agent = probe->driver ? probe->driver->known_agent : "";
    probe->evidence = agent_log_excerpt(probe->arena, evidence);
}

static void record_cause(probe_t *probe, FailureFacts__Cause cause, const char *evidence)
{
    record_failure(probe, &(FailureFacts)FAILURE_FACTS__INIT, evidence);
    probe->failure->cause = cause;
}

static void stop(probe_t *probe, stop_t how)
{
    probe->stopping = true;
    alarm_after(probe->deadline, STOPPING_GRACE_MS);
    probe->driver->type->stop(probe->driver, how);
}

static void on_ready(void *probe, UNUSED const char *conversation, UNUSED bool conversation_lost)
{
    stop(probe, STOP_BY_TERMINATING);
}

static void on_failed(void *probe, const FailureFacts *facts, const char *evidence)
{
    record_failure(probe, facts, evidence);
    stop(probe, STOP_BY_TERMINATING);
}

static void on_hung_up(void *probe)
{
    record_cause(probe, FAILURE_FACTS__CAUSE__AGENT_EXITED, "");
    stop(probe, STOP_BY_CLOSING);
}

static void on_gone(void *context, process_end_t end, const char *last_words)
{
    probe_t *probe = context;
    if (end.start_error) {
        record_cause(probe, ending_cause_of_start_error(end.start_error),
                     strerror(end.start_error));
        probe->failure->stage = FAILURE_FACTS__STAGE__SPAWN;
    } else if (!probe->stopping) {
        record_cause(probe, FAILURE_FACTS__CAUSE__AGENT_EXITED, "");
    }
    if (probe->failure && probe->failure->cause == FAILURE_FACTS__CAUSE__AGENT_EXITED) {
        probe->failure->exit_code = end.exit_code;
    }
    finish(probe, last_words);
}

static void on_deadline(void *context)
{
    probe_t *probe = context;
    if (!probe->driver) {
        finish(probe, "");
    } else if (probe->stopping) {
        probe->driver->type->stop(probe->driver, STOP_BY_KILLING);
    } else {
        record_cause(probe, FAILURE_FACTS__CAUSE__TIMEOUT, "");
        probe->failure->timeout_s = timeout_s(probe);
        stop(probe, STOP_BY_TERMINATING);
    }
}

static void ignore_activity(UNUSED void *probe)
{
}

static void ignore_junk(UNUSED void *probe, UNUSED const char *line, UNUSED size_t size)
{
}

static void discard_output(UNUSED void *probe, arena_t **arena, UNUSED Report__Output *output)
{
    arena_destroy(arena);
}

static void start_agent(probe_t *probe)
{
    static const driver_events_t EVENTS = {.on_ready = on_ready,
                                           .on_activity = ignore_activity,
                                           .on_failed = on_failed,
                                           .on_hung_up = on_hung_up,
                                           .on_junk = ignore_junk,
                                           .on_gone = on_gone};
    probe->driver = ACP_DRIVER.start(&(driver_spec_t){.host = probe->host,
                                                      .start = probe->start,
                                                      .folder = probe->folder,
                                                      .environment = probe->environment,
                                                      .transcript = &probe->transcript,
                                                      .asks_sign_in = true,
                                                      .events = &EVENTS,
                                                      .context = probe});
    if (!probe->driver) {
        record_cause(probe, FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED, strerror(errno));
    }
}

/* A terminal program has no handshake, and may act as soon as it runs, so it is only looked for. */
static void look_for_program(probe_t *probe)
{
    const AgentProfile *profile = probe->start->profile;
    const char *program = profile->n_command ? profile->command[0] : "";
    const char **paths =
        environment_program_paths(probe->arena, probe->environment.variables, program);
    int error = ENOENT;
    for (; *paths; paths++) {
        const char *path =
            **paths == '/' ? *paths : arena_printf(probe->arena, "%s/%s", probe->folder, *paths);
        struct stat status;
        if (stat(path, &status) == 0) {
            if (S_ISREG(status.st_mode) && access(path, X_OK) == 0) {
                return;
            }
            error = EACCES;
        }
    }
    record_cause(probe, ending_cause_of_start_error(error), strerror(error));
}

probe_t *probe_start(const host_t *host, const AgentProfile *profile, const char *folder,
                     probe_done_fn *done, void *context)
{
    arena_t *arena = arena_new();
    probe_t *probe = ARENA_NEW(arena, probe_t);
    *probe = (probe_t){.arena = arena,
                       .host = host,
                       .start = PROTO_NEW(arena, order__start),
                       .folder = arena_text(arena, folder),
                       .transcript = {.sink = discard_output},
                       .deadline = alarm_new(host->service->loop, on_deadline, probe),
                       .done = done,
                       .context = context};
    Order__Start *start = probe->start;
    start->profile = proto_copy(arena, profile);
    start->workbench = PROTO_NEW(arena, workbench);
    start->settings = PROTO_NEW(arena, agent_settings);
    start->settings->model = start->profile->model;
    start->settings->mode = start->profile->mode;
    probe->environment = environment_of_agent(arena, &host->environment, profile, "check", "");
    if (profile->kind == AGENT_PROFILE__KIND__PASSTHROUGH) {
        look_for_program(probe);
    } else {
        start_agent(probe);
    }
    alarm_after(probe->deadline, probe->driver ? timeout_s(probe) * INT64_C(1000) : 0);
    return probe;
}

void probe_destroy(probe_t **probe)
{
    probe_t *self = *probe;
    if (!self) {
        return;
    }
    if (self->driver) {
        self->driver->type->destroy(&self->driver);
    }
    alarm_destroy(&self->deadline);
    transcript_free(&self->transcript);
    arena_t *arena = self->arena;
    arena_destroy(&arena);
    *probe = NULL;
}
