#include "common/service/exposition.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/service/queue_meter.h"

#include <string.h>

/* The format wants all of a metric's lines together, whichever replicas they are about. */
struct exposition {
    arena_t *arena;
    buffer_t lines[METRIC_COUNT];
};

exposition_t *exposition_new(arena_t *arena)
{
    exposition_t *exposition = ARENA_NEW(arena, exposition_t);
    exposition->arena = arena;
    return exposition;
}

static void add_label(buffer_t *labels, arena_t *arena, const char *name, const char *value)
{
    buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    const char *valid = text_repair(arena, value, strlen(value));
    for (const char *letter = text_printable(arena, valid, false); *letter; letter++) {
        if (*letter == '"' || *letter == '\\') {
            buffer_append_text(labels, "\\");
        }
        buffer_append(labels, letter, 1);
    }
    buffer_append_text(labels, "\"");
}

static buffer_t replica_labels(arena_t *arena, const char *service, const char *replica)
{
    buffer_t labels = {0};
    add_label(&labels, arena, "service", service);
    add_label(&labels, arena, "replica", replica);
    return labels;
}

static const char *queue_labels(arena_t *arena, const char *service, const char *replica,
                                const char *queue)
{
    buffer_t labels = replica_labels(arena, service, replica);
    add_label(&labels, arena, "instance", replica);
    add_label(&labels, arena, "queue", queue);
    return buffer_finish(&labels, arena);
}

static void add_line(exposition_t *exposition, metric_t metric, const char *suffix,
                     const char *labels, double value)
{
    buffer_printf(&exposition->lines[metric], "%s%s{%s} %.15g\n", METRICS[metric].name, suffix,
                  labels, value);
}

static void add_histogram(exposition_t *exposition, metric_t metric, const char *labels,
                          const MetricSeries *series)
{
    const metric_description_t *description = &METRICS[metric];
    buffer_t *lines = &exposition->lines[metric];
    double count = 0;
    for (size_t i = 0; i < series->n_buckets; i++) {
        count += (double)series->buckets[i];
        buffer_printf(lines, "%s_bucket{%s,le=", description->name, labels);
        if (i < description->bound_count) {
            buffer_printf(lines, "\"%g\"} %.15g\n", description->bounds[i], count);
        } else {
            buffer_printf(lines, "\"+Inf\"} %.15g\n", count);
        }
    }
    add_line(exposition, metric, "_sum", labels, series->value);
    add_line(exposition, metric, "_count", labels, count);
}

/* METRIC_COUNT unless the series has the shape that the table gives it. */
static metric_t metric_of(const MetricSeries *series)
{
    metric_t metric = 0;
    while (metric < METRIC_COUNT && !text_equal(METRICS[metric].name, series->name)) {
        metric++;
    }
    if (metric == METRIC_COUNT) {
        return metric;
    }
    const metric_description_t *description = &METRICS[metric];
    size_t label_count = 0;
    while (label_count < METRIC_MAX_LABELS && description->labels[label_count]) {
        label_count++;
    }
    size_t bucket_count = description->type == METRIC_HISTOGRAM ? description->bound_count + 1 : 0;
    bool fits = series->n_labels == label_count && series->n_buckets == bucket_count;
    return fits ? metric : METRIC_COUNT;
}

static void add_series(exposition_t *exposition, const char *service, const char *replica,
                       const MetricSeries *series)
{
    metric_t metric = metric_of(series);
    if (metric == METRIC_COUNT) {
        return;
    }
    buffer_t labels = replica_labels(exposition->arena, service, replica);
    for (size_t i = 0; i < series->n_labels; i++) {
        add_label(&labels, exposition->arena, METRICS[metric].labels[i], series->labels[i]);
    }
    if (series->n_buckets) {
        add_histogram(exposition, metric, labels.bytes, series);
    } else {
        add_line(exposition, metric, "", labels.bytes, series->value);
    }
    buffer_free(&labels);
}

static void add_queue_gauges(exposition_t *exposition, const char *labels, queue_kind_t kind,
                             const Queue *queue)
{
    /* A zero that is only a guess would read as empty, and outvote a gateway that knows better. */
    if (queue->depth || queue->status != QUEUE__STATUS__STALE) {
        add_line(exposition, METRIC_QUEUE_DEPTH, "", labels, (double)queue->depth);
        add_line(exposition, METRIC_QUEUE_OLDEST_AGE, "", labels,
                 (double)queue->oldest_age_ms / 1000);
    }
    if (queue->limit_case == QUEUE__LIMIT_CAPACITY) {
        add_line(exposition, METRIC_QUEUE_CAPACITY, "", labels, (double)queue->capacity);
    }
    if (QUEUES[kind].patience_s) {
        add_line(exposition, METRIC_QUEUE_PATIENCE, "", labels, (double)QUEUES[kind].patience_s);
    }
}

void exposition_add_queue(exposition_t *exposition, const Queue *queue)
{
    queue_kind_t kind = queue_named(queue->queue);
    if (kind != QUEUE_COUNT) {
        add_queue_gauges(
            exposition,
            queue_labels(exposition->arena, queue->service, queue->instance, queue->queue), kind,
            queue);
    }
}

void exposition_add_vitals(exposition_t *exposition, const char *service, const char *replica,
                           const Vitals *vitals)
{
    for (size_t i = 0; i < vitals->n_queues; i++) {
        const Queue *queue = vitals->queues[i];
        queue_kind_t kind = queue_named(queue->queue);
        if (kind == QUEUE_COUNT) {
            continue;
        }
        const char *labels = queue_labels(exposition->arena, service, replica, queue->queue);
        if (!QUEUES[kind].shared_by) {
            add_queue_gauges(exposition, labels, kind, queue);
        }
        add_line(exposition, METRIC_QUEUE_ENTERED, "", labels, (double)queue->entered);
        add_line(exposition, METRIC_QUEUE_LEFT, "", labels, (double)queue->left);
        add_line(exposition, METRIC_QUEUE_REFUSED, "", labels, (double)queue->refused);
    }
    for (size_t i = 0; i < vitals->n_series; i++) {
        add_series(exposition, service, replica, vitals->series[i]);
    }
}

void exposition_add_gauge(exposition_t *exposition, const char *service, const char *replica,
                          metric_t metric, double value)
{
    buffer_t labels = replica_labels(exposition->arena, service, replica);
    add_line(exposition, metric, "", labels.bytes, value);
    buffer_free(&labels);
}

const char *exposition_finish(exposition_t *exposition)
{
    buffer_t text = {0};
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        const metric_description_t *description = &METRICS[metric];
        buffer_t *lines = &exposition->lines[metric];
        if (lines->size) {
            buffer_printf(&text, "# HELP %s %s.\n# TYPE %s %s\n", description->name,
                          description->help, description->name,
                          METRIC_TYPE_NAMES[description->type]);
            buffer_append(&text, lines->bytes, lines->size);
        }
        buffer_free(lines);
    }
    return buffer_finish(&text, exposition->arena);
}
