#include "services/cli/up/supervisor.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "services/cli/up/child_log.h"
#include "services/cli/up/files.h"
#include "services/cli/up/restarts.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>

static const int STOP_TIMEOUTS_S[] = {
    [TIER_DATABASE] = 60, [TIER_CONTROL] = 10, [TIER_LAUNCHERS] = 20, [TIER_WELCOME] = 1};

typedef struct {
    supervisor_t *supervisor;
    child_spec_t spec;
    child_log_t *log;
    alarm_t *alarm; /* to restart it; or, while stopping, to kill it */
    pid_t pid;      /* 0 while it is not running */
    int64_t started_ms;
    restarts_t restarts;
    bool ready;
    bool asked_to_stop;
} child_t;

struct supervisor {
    arena_t *arena;
    struct event_base *loop;
    struct event **signals;
    size_t signal_count;
    child_t **children;
    size_t child_count;
    size_t started_count;
    bool stopping;
    Problem *problem;
};

/* Asks the last tier that still runs to stop, or ends the loop if none does. */
static void continue_stopping(supervisor_t *supervisor)
{
    const child_t *last = NULL;
    for (size_t i = supervisor->child_count; i-- > 0;) {
        child_t *child = supervisor->children[i];
        if (child->pid == 0 || (last && child->spec.tier != last->spec.tier)) {
            continue;
        }
        last = child;
        if (!child->asked_to_stop) {
            child->asked_to_stop = true;
            kill(child->pid, child->spec.stop_signal);
            kill(child->pid, SIGCONT);
            alarm_after(child->alarm, STOP_TIMEOUTS_S[child->spec.tier] * INT64_C(1000));
        }
    }
    if (!last) {
        event_base_loopexit(supervisor->loop, NULL);
    }
}

static void stop(supervisor_t *supervisor, Problem *problem)
{
    if (!supervisor->stopping) {
        supervisor->stopping = true;
        supervisor->problem = problem;
        continue_stopping(supervisor);
    }
}

static void schedule_restart(child_t *child, const char *how_it_ended, bool by_request)
{
    arena_t *arena = child->supervisor->arena;
    int64_t lived_ms = clock_monotonic_ms() - child->started_ms;
    int64_t delay_ms = restarts_after_death(&child->restarts, lived_ms, by_request);
    if (delay_ms == RESTART_NEVER) {
        Problem *problem = problem_new(arena, 500, "cannot_start", "%s cannot start: it %s",
                                       child->spec.name, how_it_ended);
        problem->hint = arena_printf(arena, "Its log is %s", child->spec.log_path);
        stop(child->supervisor, problem);
    } else {
        log_warning("%s %s; restarting it", child->spec.name, how_it_ended);
        alarm_after(child->alarm, delay_ms);
    }
}

static void start(child_t *child)
{
    child->started_ms = clock_monotonic_ms();
    pid_t pid = spawn_start(&child->spec.spawn, child->log ? child_log_input(child->log) : -1);
    if (pid > 0) {
        child->pid = pid;
        return;
    }
    log_error("could not start %s: %s", child->spec.name, strerror(errno));
    if (child->log) {
        schedule_restart(child, "got no process", false);
    }
}

static void continue_starting(supervisor_t *supervisor)
{
    for (size_t i = 0; i < supervisor->child_count && !supervisor->stopping; i++) {
        child_t *child = supervisor->children[i];
        if (i == supervisor->started_count) {
            supervisor->started_count++;
            start(child);
        }
        if (!child->ready) {
            return;
        }
    }
}

static void on_alarm(void *context)
{
    child_t *child = context;
    if (child->asked_to_stop) {
        log_warning("%s did not stop in time; killing it", child->spec.name);
        kill(child->pid, SIGKILL);
    } else if (!child->supervisor->stopping) {
        start(child);
    }
}

static void on_line(void *context, const char *line)
{
    child_t *child = context;
    if (!child->ready && strstr(line, child->spec.ready_text)) {
        child->ready = true;
        continue_starting(child->supervisor);
    }
    if (child->spec.is_alarming(line)) {
        arena_t *arena = arena_new();
        fprintf(stderr, "%s\n", text_printable(arena, line, false));
        arena_destroy(&arena);
    }
}

static Problem *unusable_schema(arena_t *arena)
{
    return problem_with_hint(
        problem_new(arena, 500, "unusable_schema", "this version cannot use the database's schema"),
        "The line above says what made it, and what to do.");
}

static void on_ended(child_t *child, int status)
{
    child->pid = 0;
    alarm_stop(child->alarm);
    if (!child->log) {
        return;
    }
    child_log_drain(child->log);
    char how[64];
    if (WIFSIGNALED(status)) {
        snprintf(how, sizeof how, "was killed by signal %d", WTERMSIG(status));
    } else {
        snprintf(how, sizeof how, "exited with status %d", WEXITSTATUS(status));
    }
    bool killed =
        WIFSIGNALED(status) &&
        (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EX_CONFIG) {
        stop(child->supervisor, unusable_schema(child->supervisor->arena));
    } else if (!child->supervisor->stopping) {
        schedule_restart(child, how, killed || status == 0);
    } else if (status != 0 && !killed) {
        log_warning("%s %s while stopping", child->spec.name, how);
    }
}

static void reap(supervisor_t *supervisor)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        for (size_t i = 0; i < supervisor->child_count; i++) {
            if (supervisor->children[i]->pid == pid) {
                on_ended(supervisor->children[i], status);
            }
        }
    }
    if (supervisor->stopping) {
        continue_stopping(supervisor);
    }
}

static void on_signal(evutil_socket_t number, UNUSED short what, void *context)
{
    if (number == SIGCHLD) {
        reap(context);
    } else {
        stop(context, NULL);
    }
}

static void watch_signal(supervisor_t *supervisor, int number)
{
    struct event *event = evsignal_new(supervisor->loop, number, on_signal, supervisor);
    event_add(event, NULL);
    ARENA_PUSH(supervisor->arena, supervisor->signals, supervisor->signal_count, event);
}

supervisor_t *supervisor_new(arena_t *arena)
{
    supervisor_t *supervisor = ARENA_NEW(arena, supervisor_t);
    supervisor->arena = arena;
    supervisor->loop = event_base_new();
    if (!supervisor->loop) {
        log_error("could not start: the system gave no event loop");
        exit(EXIT_FAILURE);
    }
    signal(SIGPIPE, SIG_IGN);
    watch_signal(supervisor, SIGCHLD);
    watch_signal(supervisor, SIGINT);
    watch_signal(supervisor, SIGTERM);
    /* Under nohup it stays ignored. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        watch_signal(supervisor, SIGHUP);
    }
    return supervisor;
}

void supervisor_destroy(supervisor_t **supervisor)
{
    if (!*supervisor) {
        return;
    }
    for (size_t i = 0; i < (*supervisor)->child_count; i++) {
        child_log_close(&(*supervisor)->children[i]->log);
        alarm_destroy(&(*supervisor)->children[i]->alarm);
    }
    for (size_t i = 0; i < (*supervisor)->signal_count; i++) {
        event_free((*supervisor)->signals[i]);
    }
    event_base_free((*supervisor)->loop);
    *supervisor = NULL;
}

void supervisor_add(supervisor_t *supervisor, child_spec_t spec)
{
    child_t *child = ARENA_NEW(supervisor->arena, child_t);
    child->supervisor = supervisor;
    child->spec = spec;
    child->ready = !spec.ready_text;
    child->alarm = alarm_new(supervisor->loop, on_alarm, child);
    ARENA_PUSH(supervisor->arena, supervisor->children, supervisor->child_count, child);
}

Problem *supervisor_run(supervisor_t *supervisor)
{
    for (size_t i = 0; i < supervisor->child_count; i++) {
        child_t *child = supervisor->children[i];
        const char *path = child->spec.log_path;
        if (!path) {
            continue;
        }
        child->log = child_log_open(supervisor->arena, supervisor->loop, path, on_line, child);
        if (!child->log) {
            return system_problem(supervisor->arena, "could not open log \"%s\"", path);
        }
    }
    continue_starting(supervisor);
    event_base_dispatch(supervisor->loop);
    return supervisor->problem;
}
