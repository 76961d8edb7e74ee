#include "common/service/service.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"

#include <czmq.h>
#include <sodium.h>
#include <sys/resource.h>

enum {
    LOG_DELAY_MS = 100,
    MAX_INSTANCE_BYTES = 64,
    TEARDOWN_LIMIT_S = 4
};

typedef struct {
    service_t *service;
    service_stop_fn *on_stop;
    void *context;
} stopper_t;

static const char *instance_name(arena_t *arena, const char *given)
{
    if (text_empty(given)) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        return arena_printf(arena, "%.48s-%d", host, getpid());
    }
    /* It names a socket file. */
    if (strlen(given) > MAX_INSTANCE_BYTES || strchr(given, '/') || given[0] == '.') {
        fprintf(stderr, "--instance must be a file name of at most %d bytes\n", MAX_INSTANCE_BYTES);
        exit(EXIT_USAGE);
    }
    return given;
}

/* Each client, stream and agent holds descriptors, and the usual soft limit is 1,024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

service_t *service_new(program_t program, const char *name, int argc, char **argv)
{
    arena_t *arena = arena_new();
    service_t *service = ARENA_NEW(arena, service_t);
    service->arena = arena;
    service->name = name;
    service->program = program;
    service->settings = settings_read(program, arena_printf(arena, "slipway-%s", name), argc, argv);
    service->settings.bus_secret = settings_take_secret(arena, service->settings.bus_secret);
    service->settings.join_token = settings_take_secret(arena, service->settings.join_token);
    service->settings.instance = instance_name(arena, service->settings.instance);
    log_configure(name, service->settings.instance, settings_log_options(&service->settings));

    raise_descriptor_limit();
    memory_keep_large_blocks_apart();
    signal(SIGPIPE, SIG_IGN);
    zsys_handler_set(NULL);
    service->loop = event_base_new();
    if (sodium_init() < 0 || !service->loop) {
        log_error("could not start: the system gave no event loop or no randomness");
        exit(EXIT_FAILURE);
    }
    return service;
}

void service_destroy(service_t **service)
{
    if (*service) {
        arena_t *arena = (*service)->arena;
        event_base_free((*service)->loop);
        arena_destroy(&arena);
        *service = NULL;
    }
}

void service_insist(const service_t *service, bool holds, const char *flag, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "slipway-%s: --%s (%s) must %s\n", service->name, flag,
                setting_variable(service->arena, &(setting_t){.flag = flag}), rule);
        exit(EXIT_USAGE);
    }
}

static void on_signal(evutil_socket_t signal_number, UNUSED short what, void *context)
{
    const stopper_t *stopper = context;
    stopper->service->hurried = stopper->service->stopping || signal_number == SIGINT;
    stopper->service->stopping = true;
    if (stopper->on_stop) {
        stopper->on_stop(stopper->context);
    } else {
        service_finish(stopper->service);
    }
}

static void flush_log(UNUSED void *context)
{
    log_flush();
}

static void remind_of_log(void *alarm)
{
    alarm_after(alarm, LOG_DELAY_MS);
}

void service_run(service_t *service, service_stop_fn *on_stop, void *context)
{
    stopper_t stopper = {service, on_stop, context};
    struct event *interrupt = evsignal_new(service->loop, SIGINT, on_signal, &stopper);
    struct event *terminate = evsignal_new(service->loop, SIGTERM, on_signal, &stopper);
    event_add(interrupt, NULL);
    event_add(terminate, NULL);
    alarm_t *log_alarm = alarm_new(service->loop, flush_log, NULL);
    log_hold_task_lines(remind_of_log, log_alarm);
    while (event_base_loop(service->loop, EVLOOP_ONCE) == 0 &&
           !event_base_got_exit(service->loop)) {
        int64_t pause_us = service->pause_us ? service->pause_us(service->pause_context) : 0;
        if (pause_us) {
            usleep((useconds_t)pause_us);
        }
    }
    log_hold_task_lines(NULL, NULL);
    alarm_destroy(&log_alarm);
    event_free(interrupt);
    event_free(terminate);
}

static void abandon_teardown(UNUSED int signal_number)
{
    static const char NOTE[] =
        "releasing its sockets and memory took too long, so the service exits now\n";
    UNUSED ssize_t written = write(STDERR_FILENO, NOTE, sizeof NOTE - 1);
    _exit(EXIT_SUCCESS);
}

void service_finish(service_t *service)
{
    /* Nothing that is left matters to anyone, and the libraries' exit hooks wait without limit. */
    signal(SIGALRM, abandon_teardown);
    alarm(TEARDOWN_LIMIT_S);
    event_base_loopexit(service->loop, NULL);
}
