/* This process's counters, gauges and histograms. They are global, as the log is, and belong to the
 * loop's thread. Recording one makes no system call, and allocates only for a new label value.
 *
 *     metric_count(METRIC_FAILURES, LABELS("agent_exited"));
 *     metric_observe(METRIC_COMMIT_SECONDS, NO_LABELS, 0.002);
 *
 * A label's values come from a fixed set, never from users. To add a metric, name it here and
 * describe it in metrics_table.c. */
#pragma once

#include "common/base/settings.h"
#include "proto/monitoring.pb-c.h"

typedef enum {
    METRIC_QUEUE_DEPTH,
    METRIC_QUEUE_CAPACITY,
    METRIC_QUEUE_OLDEST_AGE,
    METRIC_QUEUE_PATIENCE,
    METRIC_QUEUE_ENTERED,
    METRIC_QUEUE_LEFT,
    METRIC_QUEUE_REFUSED,

    METRIC_DATABASE_UP,
    METRIC_REPLICA_STALE,
    METRIC_REPLICA_REPORT_AGE,
    METRIC_HTTP_REQUESTS,
    METRIC_HTTP_REQUEST_SECONDS,
    METRIC_EVENT_STREAMS,

    METRIC_LAUNCH_PHASE_SECONDS,
    METRIC_BATCH_INPUTS,
    METRIC_COMMIT_SECONDS,
    METRIC_BATCH_CONFLICTS,
    METRIC_STALE_STAMPS,
    METRIC_FAILURES,
    METRIC_LEASES_EXPIRED,
    METRIC_GITHUB_REQUESTS,
    METRIC_GITHUB_QUOTA_REMAINING,
    METRIC_GITHUB_QUOTA_LIMIT,

    METRIC_LAUNCHER_SLOTS,
    METRIC_LAUNCHER_SLOTS_USED,
    METRIC_LEASE_SECONDS,
    METRIC_LEASE_REMAINING,
    METRIC_SPARES,
    METRIC_SPARE_REQUESTS,

    METRIC_PROJECTION_LAG_SECONDS,
    METRIC_WEBHOOK_ATTEMPTS,

    METRIC_BUILD_INFO,
    METRIC_PROCESS_CPU,
    METRIC_PROCESS_MEMORY,
    METRIC_PROCESS_OPEN_FDS,
    METRIC_PROCESS_MAX_FDS,
    METRIC_PROCESS_START_TIME,
    METRIC_COUNT
} metric_t;

enum {
    METRIC_MAX_LABELS = 2,
    /* Further sets of label values are counted together, as `other`. */
    METRIC_MAX_SERIES = 256
};

typedef struct {
    const char *values[METRIC_MAX_LABELS];
} metric_labels_t;

/* In the order of the table's names. They are copied. */
#define LABELS(...) ((metric_labels_t){{__VA_ARGS__}})
#define NO_LABELS LABELS(NULL)

void metric_count(metric_t metric, metric_labels_t labels);
void metric_add(metric_t metric, metric_labels_t labels, double amount);
void metric_set(metric_t metric, metric_labels_t labels, double value);
void metric_observe(metric_t metric, metric_labels_t labels, double value);

/* Shows the program's unlabelled counters and histograms from zero, before anything happens. */
void metrics_start(program_t program);
/* Adds every series as it stands now. */
void metrics_read(arena_t *arena, Vitals *vitals);

typedef enum {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM
} metric_type_t;

extern const char *const METRIC_TYPE_NAMES[];

typedef struct {
    const char *name;
    metric_type_t type;
    unsigned programs;
    const char *help;
    const char *labels[METRIC_MAX_LABELS];
    const double *bounds; /* of a histogram's buckets, rising */
    size_t bound_count;
} metric_description_t;

/* Gives the HELP lines and the reference in docs/monitoring.md. */
extern const metric_description_t METRICS[METRIC_COUNT];
