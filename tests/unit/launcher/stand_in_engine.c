#include "tests/unit/launcher/stand_in_engine.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/launcher.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 60 * 1000
};

stand_in_engine_t engine;

static service_t *service;
static bus_t *bus;
static int64_t give_up_ms;

void engine_become_launcher_if_asked(int argc, char **argv)
{
    if (argc > 1) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        service = service_new(PROGRAM_LAUNCHER, "launcher", argc, argv);
        int exit_code = launcher_run(service);
        service_destroy(&service);
        exit(exit_code);
    }
}

void engine_send(const void *message)
{
    bus_send(bus, engine.renewal->launcher_id, message);
}

static void take_report(const Report *report)
{
    size_t count = engine.report_count;
    ARENA_PUSH(engine.arena, engine.frames, count, engine.frame_count);
    ARENA_PUSH(engine.arena, engine.reports, engine.report_count, proto_copy(engine.arena, report));
    if (engine.acknowledges) {
        Acknowledgement acknowledgement = ACKNOWLEDGEMENT__INIT;
        acknowledgement.stamp = report->stamp;
        acknowledgement.number = report->number;
        engine_send(&acknowledgement);
    }
}

static void on_envelope(UNUSED void *context, UNUSED const char *peer, const Envelope *envelope)
{
    engine.frame_count++;
    for (size_t i = 0; i < envelope->n_renewals; i++) {
        engine.renewal = proto_copy(engine.arena, envelope->renewals[i]);
        Lease lease = LEASE__INIT;
        lease.epoch = engine.renewal->epoch;
        lease.renewal = engine.renewal->renewal;
        if (engine.grants_leases) {
            engine_send(&lease);
        }
    }
    for (size_t i = 0; i < envelope->n_reports; i++) {
        take_report(envelope->reports[i]);
    }
}

void engine_turn(void)
{
    assert_true(clock_monotonic_ms() < give_up_ms);
    event_base_loopexit(service->loop, &(struct timeval){.tv_usec = 5000});
    event_base_dispatch(service->loop);
}

void engine_start(const char *lease_s, bool grants_leases)
{
    arena_t *arena = arena_new();
    engine =
        (stand_in_engine_t){.arena = arena, .grants_leases = grants_leases, .acknowledges = true};
    engine.folder = mkdtemp(arena_text(arena, "/tmp/slipway-launcher-test-XXXXXX"));
    assert_non_null(engine.folder);
    give_up_ms = clock_monotonic_ms() + PATIENCE_MS;

    char *bus_flag = arena_printf(arena, "--bus-dir=%s", engine.folder);
    service = service_new(PROGRAM_ENGINE, "workflow-engine", 2, (char *[]){"", bus_flag, NULL});
    bus = bus_listen(service, BUS_DOOR_LAUNCHERS, (bus_handlers_t){.on_envelope = on_envelope});
    char *arguments[] = {"launcher",
                         bus_flag,
                         arena_printf(arena, "--launcher-dir=%s/disk", engine.folder),
                         arena_printf(arena, "--lease-s=%s", lease_s),
                         "--launcher-slots=2",
                         "--log-level=error",
                         NULL};
    assert_int_equal(
        posix_spawn(&engine.launcher, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    while (!engine.renewal) {
        engine_turn();
    }
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *position)
{
    return remove(path);
}

void engine_stop(void)
{
    engine.grants_leases = true;
    engine.acknowledges = true;
    if (!engine.renewal->leaving) {
        kill(engine.launcher, SIGINT);
    }
    int status = 0;
    while (waitpid(engine.launcher, &status, WNOHANG) == 0) {
        engine_turn();
    }
    bus_destroy(&bus);
    service_destroy(&service);
    nftw(engine.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(&engine.arena);
    assert_int_equal(status, 0);
}

Order *engine_order(const char *session_id, int64_t generation, void *kind)
{
    Order *order = PROTO_NEW(engine.arena, order);
    order->task_id = session_id;
    order->renewal = engine.renewal->renewal;
    order->stamp = PROTO_NEW(engine.arena, stamp);
    order->stamp->session_id = session_id;
    order->stamp->execution_number = 1;
    order->stamp->launcher_epoch = engine.renewal->epoch;
    order->stamp->prompt_generation = generation;
    proto_oneof_set(order, kind);
    return order;
}

const Report *engine_await(const char *session_id, Report__KindCase kind, int64_t after)
{
    for (size_t seen = 0;; seen++) {
        while (seen == engine.report_count) {
            engine_turn();
        }
        const Report *report = engine.reports[seen];
        if (text_equal(report->task_id, session_id) && report->kind_case == kind &&
            (report->number > after || kind == REPORT__KIND_ARRANGED)) {
            return report;
        }
    }
}
