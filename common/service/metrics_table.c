#include "common/service/metrics.h"

#define COUNTER(of) .type = METRIC_COUNTER, .programs = PROGRAM_##of
#define GAUGE(of) .type = METRIC_GAUGE, .programs = PROGRAM_##of
#define HISTOGRAM(of, buckets)                                                                     \
    .type = METRIC_HISTOGRAM, .programs = PROGRAM_##of, .bounds = (buckets),                       \
    .bound_count = COUNT_OF(buckets)

const char *const METRIC_TYPE_NAMES[] = {
    [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};

static const double SHORT_S[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                 0.1,    0.25,  0.5,    1,     2.5,  10,    30};
static const double LONG_S[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                1,     2.5,    5,     10,   30,    60,   300, 1800};
static const double SIZES[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};

const metric_description_t METRICS[METRIC_COUNT] = {
    [METRIC_QUEUE_DEPTH] = {"slipway_queue_depth", GAUGE(SERVICES), .labels = {"queue"},
                            .help = "Items in the queue"},
    [METRIC_QUEUE_CAPACITY] = {"slipway_queue_capacity", GAUGE(SERVICES), .labels = {"queue"},
                               .help = "Items that the queue can hold, if it has a limit"},
    [METRIC_QUEUE_OLDEST_AGE] = {"slipway_queue_oldest_age_seconds", GAUGE(SERVICES),
                                 .labels = {"queue"},
                                 .help = "Time that the queue's oldest item has waited"},
    [METRIC_QUEUE_PATIENCE] = {"slipway_queue_patience_seconds", GAUGE(SERVICES),
                               .labels = {"queue"},
                               .help = "Age beyond which the queue counts as backed up"},
    [METRIC_QUEUE_ENTERED] = {"slipway_queue_entered_total", COUNTER(SERVICES), .labels = {"queue"},
                              .help = "Items that this replica put into the queue"},
    [METRIC_QUEUE_LEFT] = {"slipway_queue_left_total", COUNTER(SERVICES), .labels = {"queue"},
                           .help = "Items that this replica took out of the queue"},
    [METRIC_QUEUE_REFUSED] = {"slipway_queue_refused_total", COUNTER(SERVICES), .labels = {"queue"},
                              .help = "Items that this replica turned away from the queue"},

    [METRIC_DATABASE_UP] = {"slipway_database_up", GAUGE(GATEWAY),
                            .help = "Whether the gateway's latest look at PostgreSQL succeeded"},
    [METRIC_REPLICA_STALE] = {"slipway_replica_stale", GAUGE(GATEWAY),
                              .help = "Whether the replica has stopped reporting"},
    [METRIC_REPLICA_REPORT_AGE] = {"slipway_replica_report_age_seconds", GAUGE(GATEWAY),
                                   .help = "Time since the replica's latest report"},
    [METRIC_HTTP_REQUESTS] = {"slipway_http_requests_total", COUNTER(GATEWAY),
                              .labels = {"operation", "code"},
                              .help = "HTTP requests that were answered, by status code"},
    [METRIC_HTTP_REQUEST_SECONDS] = {"slipway_http_request_duration_seconds",
                                     HISTOGRAM(GATEWAY, SHORT_S), .labels = {"operation"},
                                     .help = "Time from a whole request to its answer"},
    [METRIC_EVENT_STREAMS] = {"slipway_event_streams", GAUGE(GATEWAY),
                              .help = "Event streams that are open"},

    [METRIC_LAUNCH_PHASE_SECONDS] = {"slipway_launch_phase_seconds", HISTOGRAM(ENGINE, LONG_S),
                                     .labels = {"phase"},
                                     .help = "Time that launches spent in each phase"},
    [METRIC_BATCH_INPUTS] = {"slipway_batch_inputs", HISTOGRAM(ENGINE, SIZES),
                             .help = "Inputs that were decided in one transaction"},
    [METRIC_COMMIT_SECONDS] = {"slipway_commit_duration_seconds", HISTOGRAM(ENGINE, SHORT_S),
                               .help = "Time from sending a batch's writes to their commit"},
    [METRIC_BATCH_CONFLICTS] = {"slipway_batch_conflicts_total", COUNTER(ENGINE),
                                .help = "Batches that lost a race and were decided again"},
    [METRIC_STALE_STAMPS] = {"slipway_stale_stamps_total", COUNTER(ENGINE), .labels = {"stamp"},
                             .help = "Reports and recoveries that changed nothing, because their "
                                     "execution or error stamp was out of date"},
    [METRIC_FAILURES] = {"slipway_failures_total", COUNTER(ENGINE), .labels = {"cause"},
                         .help = "Failures that were recorded"},
    [METRIC_LEASES_EXPIRED] = {"slipway_leases_expired_total", COUNTER(ENGINE),
                               .help = "Times that this engine gave up on a silent launcher"},
    [METRIC_GITHUB_REQUESTS] = {"slipway_github_requests_total", COUNTER(ENGINE),
                                .labels = {"code"},
                                .help = "Requests to GitHub, by status code; 0 for no answer"},
    [METRIC_GITHUB_QUOTA_REMAINING] = {"slipway_github_quota_remaining", GAUGE(ENGINE),
                                       .help = "Requests that GitHub last said were left"},
    [METRIC_GITHUB_QUOTA_LIMIT] = {"slipway_github_quota_limit", GAUGE(ENGINE),
                                   .help = "Requests that GitHub allows in each period"},

    [METRIC_LAUNCHER_SLOTS] = {"slipway_launcher_slots", GAUGE(LAUNCHER),
                               .help = "Agents that the launcher runs at once"},
    [METRIC_LAUNCHER_SLOTS_USED] = {"slipway_launcher_slots_used", GAUGE(LAUNCHER),
                                    .help = "Slots that hold an agent, idle ones included"},
    [METRIC_LEASE_SECONDS] = {"slipway_lease_seconds", GAUGE(LAUNCHER),
                              .help = "Length of the launcher's lease"},
    [METRIC_LEASE_REMAINING] = {"slipway_lease_remaining_seconds", GAUGE(LAUNCHER),
                                .help = "Time until the launcher kills its agents, unless an "
                                        "engine renews its lease"},
    [METRIC_SPARES] = {"slipway_spares", GAUGE(LAUNCHER), .labels = {"kind"},
                       .help = "Spares that are ready for a launch: agent or checkout"},
    [METRIC_SPARE_REQUESTS] = {"slipway_spare_requests_total", COUNTER(LAUNCHER),
                               .labels = {"kind", "outcome"},
                               .help = "Launches that could have used a spare: hit or miss"},

    [METRIC_PROJECTION_LAG_SECONDS] = {"slipway_projection_lag_seconds",
                                       HISTOGRAM(PROJECTOR, LONG_S),
                                       .help = "Time from a failure's change to its summary"},
    [METRIC_WEBHOOK_ATTEMPTS] =
        {"slipway_webhook_attempts_total", COUNTER(PROJECTOR),
         .help = "Attempts at webhook deliveries: delivered, failed or abandoned",
         .labels = {"outcome"}},

    [METRIC_BUILD_INFO] = {"slipway_build_info", GAUGE(SERVICES), .labels = {"version"},
                           .help = "Always 1, with the replica's version"},
    [METRIC_PROCESS_CPU] = {"process_cpu_seconds_total", COUNTER(SERVICES),
                            .help = "User and system CPU time, without child processes"},
    [METRIC_PROCESS_MEMORY] = {"process_resident_memory_bytes", GAUGE(SERVICES),
                               .help = "Resident memory"},
    [METRIC_PROCESS_OPEN_FDS] = {"process_open_fds", GAUGE(SERVICES),
                                 .help = "Open file descriptors"},
    [METRIC_PROCESS_MAX_FDS] = {"process_max_fds", GAUGE(SERVICES),
                                .help = "Limit on open file descriptors"},
    [METRIC_PROCESS_START_TIME] = {"process_start_time_seconds", GAUGE(SERVICES),
                                   .help = "When the process started, since 1970"},
};
