#include "services/workflow-engine/github/client.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/queue_meter.h"
#include "common/service/table.h"
#include "services/workflow-engine/github/addresses.h"

#include <sys/queue.h>

enum {
    /* GitHub allows 100 for each token, which all replicas share. */
    MAX_IN_FLIGHT = 16,
    MAX_ASKERS = 65536,
    LONGEST_HOLD_MS = 1000,
};

typedef struct request request_t;

typedef struct asker {
    TAILQ_ENTRY(asker) siblings;
    request_t *request;
    queue_ticket_t ticket;
    alarm_t *deadline;
    github_reply_fn *done;
    void *context;
} asker_t;

typedef TAILQ_HEAD(request_list, request) request_list_t;

struct request {
    TAILQ_ENTRY(request) siblings;
    github_t *github;
    request_list_t *list;
    char *url;
    char *body;
    TAILQ_HEAD(, asker) askers;
    github_call_t *call;
    int64_t sent_ms;
};

struct github {
    const service_t *service;
    zhashx_t *by_credential;
    struct event_base *loop;
    github_session_t *session;
    request_list_t waiting;
    request_list_t in_flight;
    request_list_t turned_away; /* there were too many askers */
    zhashx_t *joinable;         /* the waiting GETs, by address */
    size_t in_flight_count;
    size_t asker_count;
    alarm_t *dispatch;
};

static void unlist(request_t *request)
{
    github_t *github = request->github;
    TAILQ_REMOVE(request->list, request, siblings);
    if (request->list == &github->in_flight) {
        github->in_flight_count--;
        alarm_soon(github->dispatch);
    } else if (request->list == &github->waiting && !request->body) {
        zhashx_delete(github->joinable, request->url);
    }
}

static void enlist(request_t *request, request_list_t *list)
{
    github_t *github = request->github;
    request->list = list;
    TAILQ_INSERT_TAIL(list, request, siblings);
    if (list == &github->in_flight) {
        github->in_flight_count++;
    } else if (list == &github->waiting && !request->body) {
        zhashx_insert(github->joinable, request->url, request);
    }
}

/* The asker has left its request. */
static void answer(github_t *github, asker_t *asker, const github_reply_t *reply)
{
    github->asker_count--;
    queue_leave(&asker->ticket);
    alarm_destroy(&asker->deadline);
    asker->done(asker->context, reply);
    free(asker);
}

static void conclude(request_t *request, const github_reply_t *reply)
{
    unlist(request);
    github_call_cancel(&request->call);
    for (asker_t *asker = TAILQ_FIRST(&request->askers), *next; asker; asker = next) {
        next = TAILQ_NEXT(asker, siblings);
        answer(request->github, asker, reply);
    }
    free(request->url);
    free(request->body);
    free(request);
}

static void fail_all(request_list_t *list, FailureFacts__Cause cause)
{
    for (request_t *request = TAILQ_FIRST(list), *next; request; request = next) {
        next = TAILQ_NEXT(request, siblings);
        conclude(request, &(github_reply_t){.failed = true, .cause = cause});
    }
}

static void on_reply(void *context, const github_reply_t *reply)
{
    request_t *request = context;
    request->call = NULL;
    conclude(request, reply);
}

static void on_deadline(void *context)
{
    const github_reply_t timeout = {.failed = true, .cause = FAILURE_FACTS__CAUSE__TIMEOUT};
    asker_t *asker = context;
    request_t *request = asker->request;
    if (TAILQ_FIRST(&request->askers) != asker || TAILQ_NEXT(asker, siblings)) {
        TAILQ_REMOVE(&request->askers, asker, siblings);
        answer(request->github, asker, &timeout);
        return;
    }
    if (request->call) {
        log_warning("GitHub did not answer a request in time");
    }
    conclude(request, &timeout);
}

static bool is_held(const github_t *github, const request_t *request, int64_t now_ms)
{
    for (const request_t *sent = TAILQ_FIRST(&github->in_flight); sent;
         sent = TAILQ_NEXT(sent, siblings)) {
        if (now_ms - sent->sent_ms < LONGEST_HOLD_MS && strcmp(sent->url, request->url) == 0) {
            return true;
        }
    }
    return false;
}

static void dispatch(void *context)
{
    github_t *github = context;
    fail_all(&github->turned_away, FAILURE_FACTS__CAUSE__RATE_LIMITED);
    if (github_session_is_limited(github->session)) {
        fail_all(&github->waiting, FAILURE_FACTS__CAUSE__RATE_LIMITED);
        return;
    }
    FailureFacts__Cause fault = TAILQ_EMPTY(&github->waiting)
                                    ? FAILURE_FACTS__CAUSE__UNKNOWN
                                    : github_session_sign_in(github->session);
    if (fault) {
        fail_all(&github->waiting, fault);
        return;
    }
    int64_t now_ms = clock_monotonic_ms();
    for (request_t *request = TAILQ_FIRST(&github->waiting), *next;
         request && github->in_flight_count < MAX_IN_FLIGHT; request = next) {
        next = TAILQ_NEXT(request, siblings);
        if (is_held(github, request, now_ms)) {
            alarm_after(github->dispatch, LONGEST_HOLD_MS / 4);
            continue;
        }
        unlist(request);
        enlist(request, &github->in_flight);
        request->sent_ms = now_ms;
        request->call =
            github_call_start(github->session, request->url, request->body, on_reply, request);
    }
}

static github_t *line_new(const service_t *service, const char *credential_name)
{
    github_session_t *session = github_session_new(service, credential_name);
    github_t *github = memory_new(sizeof *github);
    github->service = service;
    github->by_credential = table_new();
    github->loop = service->loop;
    github->session = session;
    queue_set_capacity(QUEUE_GITHUB, MAX_ASKERS);
    TAILQ_INIT(&github->waiting);
    TAILQ_INIT(&github->in_flight);
    TAILQ_INIT(&github->turned_away);
    github->joinable = table_new();
    github->dispatch = alarm_new(service->loop, dispatch, github);
    return github;
}

github_t *github_new(const service_t *service)
{
    return line_new(service, "");
}

github_t *github_for(github_t *github, const char *credential_name, const char *credential_host)
{
    if (text_empty(credential_name) ||
        !address_is_api_of(github_session_api_url(github->session), credential_host)) {
        return github;
    }
    github_t *line = zhashx_lookup(github->by_credential, credential_name);
    if (!line) {
        line = line_new(github->service, credential_name);
        zhashx_insert(github->by_credential, credential_name, line);
    }
    return line;
}

static void line_destroy(github_t *self)
{
    zhashx_destroy(&self->by_credential);
    fail_all(&self->in_flight, FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE);
    fail_all(&self->waiting, FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE);
    fail_all(&self->turned_away, FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE);
    alarm_destroy(&self->dispatch);
    zhashx_destroy(&self->joinable);
    github_session_destroy(&self->session);
    free(self);
}

void github_destroy(github_t **github)
{
    if (!*github) {
        return;
    }
    zhashx_t *lines = (*github)->by_credential;
    for (github_t *line = zhashx_first(lines); line; line = zhashx_next(lines)) {
        line_destroy(line);
    }
    line_destroy(*github);
    *github = NULL;
}

const char *github_url(const github_t *github, arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *path = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return arena_printf(arena, "%s%s", github_session_api_url(github->session), path);
}

void github_ask(github_t *github, const char *url, const char *body, int64_t deadline_ms,
                github_reply_fn *done, void *context)
{
    bool full = github->asker_count >= MAX_ASKERS;
    request_t *request = body || full ? NULL : zhashx_lookup(github->joinable, url);
    if (!request) {
        request = memory_new(sizeof *request);
        request->github = github;
        request->url = memory_copy_text(url);
        request->body = body ? memory_copy_text(body) : NULL;
        TAILQ_INIT(&request->askers);
        enlist(request, full ? &github->turned_away : &github->waiting);
        alarm_soon(github->dispatch);
    }
    asker_t *asker = memory_new(sizeof *asker);
    *asker = (asker_t){.request = request, .done = done, .context = context};
    asker->deadline = alarm_new(github->loop, on_deadline, asker);
    int64_t left_ms = deadline_ms - clock_monotonic_ms();
    alarm_after(asker->deadline, left_ms > 0 ? left_ms : 0);
    TAILQ_INSERT_TAIL(&request->askers, asker, siblings);
    github->asker_count++;
    if (full) {
        queue_refuse(QUEUE_GITHUB);
    } else {
        queue_enter(QUEUE_GITHUB, &asker->ticket);
    }
}
