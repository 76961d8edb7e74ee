#include "common/service/metrics.h"

#include "common/base/proto.h"
#include "common/base/text.h"

#include <assert.h>

typedef struct {
    MetricSeries **series;
    size_t count;
} family_t;

static arena_t *storage; /* lasts as long as the process */
static family_t families[METRIC_COUNT];

static bool has_labels(const MetricSeries *series, metric_labels_t labels)
{
    for (size_t i = 0; i < series->n_labels; i++) {
        if (!text_equal(series->labels[i], labels.values[i])) {
            return false;
        }
    }
    return true;
}

static MetricSeries *find_series(metric_t metric, metric_labels_t labels)
{
    const family_t *family = &families[metric];
    for (size_t i = 0; i < family->count; i++) {
        if (has_labels(family->series[i], labels)) {
            return family->series[i];
        }
    }
    return NULL;
}

static MetricSeries *add_series(metric_t metric, metric_labels_t labels)
{
    const metric_description_t *description = &METRICS[metric];
    if (!storage) {
        storage = arena_new();
    }
    MetricSeries *series = PROTO_NEW(storage, metric_series);
    series->name = description->name;
    for (size_t i = 0; i < METRIC_MAX_LABELS && description->labels[i]; i++) {
        assert(labels.values[i]);
        PROTO_PUSH(storage, series, labels, arena_text(storage, labels.values[i]));
    }
    if (description->type == METRIC_HISTOGRAM) {
        series->n_buckets = description->bound_count + 1;
        series->buckets = ARENA_ARRAY(storage, int64_t, series->n_buckets);
    }
    ARENA_PUSH(storage, families[metric].series, families[metric].count, series);
    return series;
}

static MetricSeries *series_of(metric_t metric, metric_labels_t labels)
{
    MetricSeries *series = find_series(metric, labels);
    if (!series && families[metric].count >= METRIC_MAX_SERIES) {
        labels = LABELS("other", "other");
        series = find_series(metric, labels);
    }
    return series ? series : add_series(metric, labels);
}

void metric_count(metric_t metric, metric_labels_t labels)
{
    metric_add(metric, labels, 1);
}

void metric_add(metric_t metric, metric_labels_t labels, double amount)
{
    series_of(metric, labels)->value += amount;
}

void metric_set(metric_t metric, metric_labels_t labels, double value)
{
    series_of(metric, labels)->value = value;
}

void metric_observe(metric_t metric, metric_labels_t labels, double value)
{
    const metric_description_t *description = &METRICS[metric];
    assert(description->type == METRIC_HISTOGRAM);
    size_t bucket = 0;
    while (bucket < description->bound_count && value > description->bounds[bucket]) {
        bucket++;
    }
    MetricSeries *series = series_of(metric, labels);
    series->buckets[bucket]++;
    series->value += value;
}

void metrics_start(program_t program)
{
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        const metric_description_t *description = &METRICS[metric];
        if ((description->programs & program) && description->type != METRIC_GAUGE &&
            !description->labels[0]) {
            series_of(metric, NO_LABELS);
        }
    }
}

void metrics_read(arena_t *arena, Vitals *vitals)
{
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        for (size_t i = 0; i < families[metric].count; i++) {
            PROTO_PUSH(arena, vitals, series, proto_copy(arena, families[metric].series[i]));
        }
    }
}
