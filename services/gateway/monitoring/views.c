#include "services/gateway/monitoring/views.h"

#include "common/base/proto.h"
#include "common/service/exposition.h"

#include <stdlib.h>
#include <string.h>

#define SHARED_INSTANCE "shared"

static Queue__Status status_of(const Queue *queue)
{
    if (queue->status == QUEUE__STATUS__STALE) {
        return QUEUE__STATUS__STALE;
    }
    if (queue->refused_per_second > 0 ||
        (queue->limit_case == QUEUE__LIMIT_CAPACITY && queue->depth >= queue->capacity)) {
        return QUEUE__STATUS__FULL;
    }
    bool overdue = queue->usual_wait_case && queue->oldest_age_ms > queue->patience_ms;
    return overdue ? QUEUE__STATUS__BACKED_UP : QUEUE__STATUS__OK;
}

/* For all that is known, what waited when the reports stopped is waiting still. */
static void carry_forward(Queue *queue, int64_t age_ms)
{
    queue->status = QUEUE__STATUS__STALE;
    queue->oldest_age_ms += queue->depth ? age_ms : 0;
    queue->in_per_second = 0;
    queue->out_per_second = 0;
    queue->refused_per_second = 0;
}

static void describe(Queue *queue, queue_kind_t kind)
{
    const queue_description_t *description = &QUEUES[kind];
    queue->queue = description->name;
    queue->shared = description->shared_by != NULL;
    queue->waits_for = description->waits_for;
    queue->has_tasks = description->has_tasks;
    queue->patience_ms = description->patience_s * 1000;
    queue->usual_wait_case =
        description->patience_s ? QUEUE__USUAL_WAIT_PATIENCE_MS : QUEUE__USUAL_WAIT__NOT_SET;
    queue->status = status_of(queue);
}

static Queue *counted_queue(arena_t *arena, const picture_t *picture, queue_kind_t kind)
{
    Queue *queue = PROTO_NEW(arena, queue);
    queue->service = QUEUES[kind].shared_by;
    queue->instance = SHARED_INSTANCE;
    queue->queue = QUEUES[kind].name;
    queue->depth = picture->census[kind].depth;
    queue->oldest_age_ms = picture->census[kind].oldest_age_ms;
    if (picture->census[kind].stale) {
        carry_forward(queue, picture->census[kind].age_ms);
    }
    return queue;
}

/* The report's queues, as copies. */
static Vitals *reported_queues(arena_t *arena, const replica_report_t *report)
{
    Vitals *vitals = PROTO_NEW(arena, vitals);
    for (size_t i = 0; i < report->vitals->n_queues; i++) {
        Queue *queue = proto_copy_shallow(arena, report->vitals->queues[i]);
        queue->service = report->service;
        queue->instance = report->instance;
        queue->status = QUEUE__STATUS__OK;
        if (report->stale) {
            carry_forward(queue, report->age_ms);
        }
        PROTO_PUSH(arena, vitals, queues, queue);
    }
    return vitals;
}

static void add_flows(Queue *shared, const Queue *part)
{
    shared->entered += part->entered;
    shared->left += part->left;
    shared->refused += part->refused;
    shared->in_per_second += part->in_per_second;
    shared->out_per_second += part->out_per_second;
    shared->refused_per_second += part->refused_per_second;
}

static void list_replica(arena_t *arena, QueueList *list, const replica_report_t *report,
                         Queue *const *shared, int64_t now_us)
{
    ReplicaStatus *replica = PROTO_NEW(arena, replica_status);
    replica->service = report->service;
    replica->instance = report->instance;
    replica->stale = report->stale;
    replica->report_age_ms = report->age_ms;
    PROTO_PUSH(arena, list, replicas, replica);

    const Vitals *vitals = reported_queues(arena, report);
    for (size_t i = 0; i < vitals->n_queues; i++) {
        Queue *queue = vitals->queues[i];
        queue_kind_t kind = queue_named(queue->queue);
        if (kind != QUEUE_COUNT && shared[kind]) {
            add_flows(shared[kind], queue);
        } else if (kind != QUEUE_COUNT) {
            queue->measured_at = now_us - report->age_ms * 1000;
            describe(queue, kind);
            PROTO_PUSH(arena, list, queues, queue);
        }
    }
}

/* What is known to be wrong comes before what is unknown. */
static int concern_of(const Queue *queue)
{
    static const int CONCERNS[] = {[QUEUE__STATUS__FULL] = 3,
                                   [QUEUE__STATUS__BACKED_UP] = 2,
                                   [QUEUE__STATUS__STALE] = 1,
                                   [QUEUE__STATUS__OK] = 0};
    bool in_use = queue->depth > 0 || queue->in_per_second > 0 || queue->out_per_second > 0;
    return 2 * CONCERNS[queue->status] + in_use;
}

/* Waits of under a second come and go, and would only shuffle the list. */
static int64_t telling_age_ms(const Queue *queue)
{
    return queue->oldest_age_ms >= 1000 ? queue->oldest_age_ms : 0;
}

static int compare_queues(const void *left, const void *right)
{
    const Queue *one = *(Queue *const *)left;
    const Queue *other = *(Queue *const *)right;
    if (concern_of(one) != concern_of(other)) {
        return concern_of(other) - concern_of(one);
    }
    if (telling_age_ms(one) != telling_age_ms(other)) {
        return telling_age_ms(one) > telling_age_ms(other) ? -1 : 1;
    }
    int order = (int)other->shared - (int)one->shared;
    order = order ? order : strcmp(one->service, other->service);
    order = order ? order : strverscmp(one->instance, other->instance);
    return order ? order : (int)queue_named(one->queue) - (int)queue_named(other->queue);
}

QueueList *view_queues(arena_t *arena, const picture_t *picture, int64_t now_us)
{
    QueueList *list = PROTO_NEW(arena, queue_list);
    list->database_reachable = picture->database_reachable;
    list->gateway = picture->reports[0].instance;
    Queue *shared[QUEUE_COUNT] = {0};
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        shared[kind] = QUEUES[kind].shared_by ? counted_queue(arena, picture, kind) : NULL;
    }
    for (size_t i = 0; i < picture->report_count; i++) {
        list_replica(arena, list, &picture->reports[i], shared, now_us);
    }
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (shared[kind]) {
            shared[kind]->measured_at = now_us - picture->census[kind].age_ms * 1000;
            describe(shared[kind], kind);
            PROTO_PUSH(arena, list, queues, shared[kind]);
        }
    }
    qsort((void *)list->queues, list->n_queues, sizeof(Queue *), compare_queues);
    return list;
}

const char *view_metrics(arena_t *arena, const picture_t *picture)
{
    exposition_t *exposition = exposition_new(arena);
    const replica_report_t *own = &picture->reports[0];
    exposition_add_gauge(exposition, own->service, own->instance, METRIC_DATABASE_UP,
                         picture->database_reachable);
    for (size_t i = 0; i < picture->report_count; i++) {
        const replica_report_t *report = &picture->reports[i];
        exposition_add_gauge(exposition, report->service, report->instance, METRIC_REPLICA_STALE,
                             report->stale);
        exposition_add_gauge(exposition, report->service, report->instance,
                             METRIC_REPLICA_REPORT_AGE, (double)report->age_ms / 1000);
        /* A stale replica's other series end, as they would if its own scrape failed. */
        exposition_add_vitals(exposition, report->service, report->instance,
                              report->stale ? reported_queues(arena, report) : report->vitals);
    }
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (QUEUES[kind].shared_by) {
            exposition_add_queue(exposition, counted_queue(arena, picture, kind));
        }
    }
    return exposition_finish(exposition);
}
