#include "services/cli/storm/thresholds.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"

#include <inttypes.h>
#include <math.h>

thresholds_t thresholds_from_flags(flags_t *flags)
{
    thresholds_t thresholds = {0};
    thresholds.max_p50_ms = flag_number(flags, "--max-p50-ms", -1, 0, 1e9);
    thresholds.max_p99_ms = flag_number(flags, "--max-p99-ms", -1, 0, 1e9);
    thresholds.min_rate = flag_number(flags, "--min-rate", -1, 0, 1e9);
    thresholds.max_failed = flag_integer(flags, "--max-failed", 0, 0, INT32_MAX);
    thresholds.tolerance = flag_number(flags, "--tolerance", 20, 0, 1e6) / 100;
    invocation_t *invocation = flags->invocation;
    if (invocation_value(invocation, "--tolerance") &&
        !invocation_value(invocation, "--baseline")) {
        flags->problem = usage_problem(invocation->arena, "--tolerance needs --baseline");
    }
    return thresholds;
}

static const StormPhase *launch_phase(const StormReport *report)
{
    static const StormPhase NONE = STORM_PHASE__INIT;
    for (size_t i = 0; i < report->n_phases; i++) {
        if (text_equal(report->phases[i]->name, "launch")) {
            return report->phases[i];
        }
    }
    return &NONE;
}

/* Of any kind but `failed`, which may be allowed. */
static bool breaks_guarantee(const StormFaults *faults)
{
    return faults->lost || faults->doubled || faults->wrong_step || faults->wrong_branch ||
           faults->wip_overrun || faults->stuck || faults->refused;
}

static const char *why_unfit(arena_t *arena, const StormReport *baseline, const StormReport *coming)
{
    if (!baseline->verdict || !baseline->faults || baseline->version != coming->version) {
        return "is not a report that `slipway storm replay --report` wrote";
    }
    if (baseline->verdict == STORM_REPORT__VERDICT__INCONCLUSIVE) {
        return "is of a replay that was inconclusive";
    }
    /* Its rate may count the wait for a stuck task, and would let any later replay pass. */
    if (breaks_guarantee(baseline->faults)) {
        return "is of a replay that found faults";
    }
    if (!text_equal(baseline->trace_digest, coming->trace_digest)) {
        return "is of another trace";
    }
    if (fabs(baseline->speed / coming->speed - 1) > 1e-9 || baseline->slots != coming->slots) {
        return arena_printf(arena, "was made with --speed %g --slots %d", baseline->speed,
                            baseline->slots);
    }
    return NULL;
}

Problem *thresholds_read_baseline(arena_t *arena, const char *path, const StormReport *coming,
                                  thresholds_t *thresholds)
{
    json_error_t error;
    json_t *object = json_load_file(path, 0, &error);
    if (!object) {
        return usage_problem(arena, "could not read baseline %s: %s", path, error.text);
    }
    StormReport *baseline = PROTO_NEW(arena, storm_report);
    if (transcode_read(arena, object, TRANSCODE_LENIENT, baseline)) {
        baseline->verdict = STORM_REPORT__VERDICT__NO_VERDICT;
    }
    json_decref(object);
    thresholds->baseline = baseline;
    const char *fault = why_unfit(arena, baseline, coming);
    return fault ? usage_problem(arena, "baseline %s %s", path, fault) : NULL;
}

static void add_check(arena_t *arena, StormReport *report, StormCheck check)
{
    if (check.limit >= 0) {
        check.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&storm_check__descriptor);
        check.limit = round(check.limit * 100) / 100;
        check.passed = check.at_least ? check.actual >= check.limit : check.actual <= check.limit;
        PROTO_PUSH(arena, report, checks, arena_copy(arena, &check, sizeof check));
    }
}

static void check_speed(arena_t *arena, StormReport *report, const thresholds_t *limits,
                        const char *suffix)
{
    const StormPhase *launch = launch_phase(report);
    add_check(arena, report,
              (StormCheck){.name = arena_printf(arena, "launch p50, ms%s", suffix),
                           .actual = launch->p50_ms,
                           .limit = limits->max_p50_ms});
    add_check(arena, report,
              (StormCheck){.name = arena_printf(arena, "launch p99, ms%s", suffix),
                           .actual = launch->p99_ms,
                           .limit = limits->max_p99_ms});
    add_check(arena, report,
              (StormCheck){.name = arena_printf(arena, "launches a second%s", suffix),
                           .actual = report->launches_per_s,
                           .limit = limits->min_rate,
                           .at_least = true});
}

static void add_notes(arena_t *arena, StormReport *report)
{
    const StormDriver *driver = report->driver;
    if (driver->fell_behind) {
        PROTO_PUSH(arena, report, notes,
                   arena_printf(arena,
                                "The driver fell behind: it sent %" PRId64 " of %" PRId64
                                " requests late, by up to %.0f ms. The latencies include that.",
                                driver->late_requests, driver->requests, driver->max_lag_ms));
    }
    if (driver->waited_for_connection) {
        PROTO_PUSH(arena, report, notes,
                   arena_printf(arena,
                                "%" PRId64 " requests waited in the driver for one of its "
                                "--connections. The latencies include that.",
                                driver->waited_for_connection));
    }
    if (driver->throttled + driver->unanswered) {
        PROTO_PUSH(arena, report, notes,
                   arena_printf(arena,
                                "Requests were sent again: %" PRId64 " after a 429, and %" PRId64
                                " after no answer or an outage.",
                                driver->throttled, driver->unanswered));
    }
}

void thresholds_apply(arena_t *arena, const thresholds_t *thresholds, StormReport *report)
{
    check_speed(arena, report, thresholds, "");
    if (thresholds->baseline) {
        const StormPhase *launch = launch_phase(thresholds->baseline);
        double slower = 1 + thresholds->tolerance;
        thresholds_t limits = {.max_p50_ms = launch->p50_ms * slower,
                               .max_p99_ms = launch->p99_ms * slower,
                               .min_rate = thresholds->baseline->launches_per_s / slower};
        check_speed(arena, report, &limits, ", against the baseline");
    }
    add_notes(arena, report);

    const StormFaults *faults = report->faults;
    bool failed = breaks_guarantee(faults) || faults->failed > thresholds->max_failed;
    /* The figures of a replay that was cut short say nothing, but what it found stands. */
    bool whole = report->verdict != STORM_REPORT__VERDICT__INCONCLUSIVE;
    for (size_t i = 0; whole && i < report->n_checks; i++) {
        failed = failed || !report->checks[i]->passed;
    }
    if (failed || whole) {
        report->verdict = failed ? STORM_REPORT__VERDICT__FAILED : STORM_REPORT__VERDICT__PASSED;
    }
}
