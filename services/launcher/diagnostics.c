#include "services/launcher/diagnostics.h"

#include "common/base/clock.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/failure/check.h"
#include "common/service/alarm.h"
#include "common/service/table.h"
#include "services/launcher/execution/probe.h"
#include "services/launcher/failure_output.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    MAX_CHECKS_UNDER_WAY = 16,
    PRUNE_EVERY_MS = 3600 * 1000,
    MIB = 1 << 20,
    /* With less, even a small checkout is likely to fail. */
    LEAST_FREE_MIB = 16,
};

struct diagnostics {
    const host_t *host;
    zhashx_t *under_way; /* by the query's id */
    alarm_t *prune;
};

typedef struct {
    diagnostics_t *diagnostics;
    arena_t *arena;
    const char *engine;
    Answer *answer;
    probe_t *probe;
} inquiry_t;

static void free_inquiry(void **item)
{
    inquiry_t *inquiry = *item;
    probe_destroy(&inquiry->probe);
    arena_t *arena = inquiry->arena;
    arena_destroy(&arena);
}

static void prune(void *context)
{
    const diagnostics_t *diagnostics = context;
    failure_output_prune(diagnostics->host->service, clock_now_us());
}

diagnostics_t *diagnostics_new(const host_t *host)
{
    diagnostics_t *diagnostics = memory_new(sizeof *diagnostics);
    diagnostics->host = host;
    diagnostics->under_way = table_new();
    zhashx_set_destructor(diagnostics->under_way, free_inquiry);
    diagnostics->prune = alarm_new(host->service->loop, prune, diagnostics);
    alarm_every(diagnostics->prune, PRUNE_EVERY_MS);
    prune(diagnostics);
    return diagnostics;
}

void diagnostics_destroy(diagnostics_t **diagnostics)
{
    if (*diagnostics) {
        zhashx_destroy(&(*diagnostics)->under_way);
        alarm_destroy(&(*diagnostics)->prune);
        free(*diagnostics);
        *diagnostics = NULL;
    }
}

/* Without a result, the answer has its problem already. */
static void finish(inquiry_t *inquiry, const void *result)
{
    if (result) {
        inquiry->answer->result = proto_pack(inquiry->arena, result);
    }
    bus_send(inquiry->diagnostics->host->bus, inquiry->engine, inquiry->answer);
    zhashx_delete(inquiry->diagnostics->under_way, inquiry->answer->query_id);
}

static void on_checked(void *inquiry, const CheckReport *report)
{
    finish(inquiry, report);
}

/* Its text is empty if this launcher has none. */
static FailureOutput *find_output(const inquiry_t *inquiry, const char *stamp)
{
    FailureOutput *output = PROTO_NEW(inquiry->arena, failure_output);
    const char *text =
        failure_output_find(inquiry->arena, inquiry->diagnostics->host->service, stamp);
    output->stamp = stamp;
    output->text = text ? text : "";
    return output;
}

static CheckReport *check_disk(arena_t *arena, const char *folder)
{
    CheckReport *report = PROTO_NEW(arena, check_report);
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || access(folder, W_OK) != 0) {
        Check *check =
            check_add(arena, report, CHECK__SUBJECT__LAUNCHER, "", CHECK__STATUS__FAILED,
                      arena_printf(arena, "it cannot write to its folder: %s", strerror(errno)));
        check->cause = "permission_denied";
        check->hint = "Let the launcher's user write to SLIPWAY_LAUNCHER_DIR.";
        return report;
    }
    uintmax_t free_mib = (uintmax_t)disk.f_bavail * disk.f_frsize / MIB;
    if (free_mib < LEAST_FREE_MIB) {
        FailureFacts *facts = PROTO_NEW(arena, failure_facts);
        facts->cause = FAILURE_FACTS__CAUSE__DISK_FULL;
        check_add_failure(arena, report, CHECK__SUBJECT__LAUNCHER, "", facts);
    } else {
        check_add(arena, report, CHECK__SUBJECT__LAUNCHER, "", CHECK__STATUS__OK,
                  arena_printf(arena, "%.1f GiB of its disk free", (double)free_mib / 1024));
    }
    return report;
}

static void check(inquiry_t *inquiry, const Probe *probe)
{
    const host_t *host = inquiry->diagnostics->host;
    const char *root = host->service->settings.launcher_dir;
    if (!probe || (!probe->profile && !probe->repository)) {
        finish(inquiry, check_disk(inquiry->arena, root));
    } else if (zhashx_size(inquiry->diagnostics->under_way) > MAX_CHECKS_UNDER_WAY) {
        inquiry->answer->problem = problem_new(inquiry->arena, 503, "launcher_busy",
                                               "the launcher is busy with other checks");
        finish(inquiry, NULL);
    } else if (probe->repository) {
        workbench_check(host->workbenches, probe, on_checked, inquiry);
    } else {
        /* If it cannot be made, the agent cannot start, and the check says so. */
        const char *folder = arena_printf(inquiry->arena, "%s/checks", root);
        mkdir(folder, S_IRWXU);
        inquiry->probe = probe_start(host, probe->profile, folder, on_checked, inquiry);
    }
}

bool diagnostics_answer(diagnostics_t *diagnostics, const char *engine, const Query *query)
{
    bool is_check = query->request_case == QUERY__REQUEST_CHECK;
    if (!is_check && query->request_case != QUERY__REQUEST_GET_FAILURE_OUTPUT) {
        return false;
    }
    if (zhashx_lookup(diagnostics->under_way, query->id)) {
        return true;
    }
    arena_t *arena = arena_new();
    inquiry_t *inquiry = ARENA_NEW(arena, inquiry_t);
    *inquiry = (inquiry_t){.diagnostics = diagnostics,
                           .arena = arena,
                           .engine = arena_text(arena, engine),
                           .answer = PROTO_NEW(arena, answer)};
    inquiry->answer->query_id = arena_text(arena, query->id);
    inquiry->answer->asker = arena_text(arena, query->asker);
    zhashx_insert(diagnostics->under_way, query->id, inquiry);
    if (is_check) {
        check(inquiry, query->probe);
    } else {
        finish(inquiry, find_output(inquiry, query->get_failure_output->stamp));
    }
    return true;
}
