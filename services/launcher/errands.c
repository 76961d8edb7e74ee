#include "services/launcher/errands.h"

#include "common/base/proto.h"
#include "common/service/table.h"

struct errands {
    const host_t *host;
    zhashx_t *under_way; /* by the id of the task or the query */
};

typedef struct {
    errands_t *errands;
    arena_t *arena;
    const char *key;
    const char *engine; /* that relayed the query */
    Report *report;     /* that answers the arrangement */
} errand_t;

static void free_errand(void **errand)
{
    arena_t *arena = ((errand_t *)*errand)->arena;
    arena_destroy(&arena);
}

errands_t *errands_new(const host_t *host)
{
    errands_t *errands = memory_new(sizeof *errands);
    errands->host = host;
    errands->under_way = table_new();
    zhashx_set_destructor(errands->under_way, free_errand);
    return errands;
}

void errands_destroy(errands_t **errands)
{
    if (*errands) {
        zhashx_destroy(&(*errands)->under_way);
        free(*errands);
        *errands = NULL;
    }
}

/* NULL if one with this key is under way. */
static errand_t *begin(errands_t *errands, const char *key)
{
    if (zhashx_lookup(errands->under_way, key)) {
        return NULL;
    }
    arena_t *arena = arena_new();
    errand_t *errand = ARENA_NEW(arena, errand_t);
    *errand = (errand_t){.errands = errands, .arena = arena, .key = arena_text(arena, key)};
    zhashx_insert(errands->under_way, key, errand);
    return errand;
}

static void finish(errand_t *errand, const char *engine, const void *message)
{
    if (engine) {
        bus_send(errand->errands->host->bus, engine, message);
    }
    zhashx_delete(errand->errands->under_way, errand->key);
}

static void on_arranged(void *context, bool succeeded)
{
    errand_t *errand = context;
    bus_t *bus = errand->errands->host->bus;
    finish(errand, succeeded ? bus_route(bus, errand->key) : NULL, errand->report);
}

void errands_arrange(errands_t *errands, const Order *order)
{
    errand_t *errand = order->arrange->workbench ? begin(errands, order->task_id) : NULL;
    if (!errand) {
        return;
    }
    Report *report = PROTO_NEW(errand->arena, report);
    report->task_id = errand->key;
    report->stamp = proto_copy(errand->arena, order->stamp);
    report->kind_case = REPORT__KIND_ARRANGED;
    report->arranged = PROTO_NEW(errand->arena, report__arranged);
    report->arranged->shelved = order->arrange->shelved;
    report->arranged->discarded = order->arrange->discarded;
    errand->report = report;
    workbench_arrange(errands->host->workbenches, order->task_id, order->arrange, on_arranged,
                      errand);
}

static void on_answered(void *context, const Answer *answer)
{
    errand_t *errand = context;
    finish(errand, errand->engine, answer);
}

void errands_answer(errands_t *errands, const char *engine, const Query *query)
{
    errand_t *errand = begin(errands, query->id);
    if (errand) {
        errand->engine = arena_text(errand->arena, engine);
        workbench_query(errands->host->workbenches, query, on_answered, errand);
        return;
    }
    /* It was sent again, perhaps because the first engine is gone. */
    errand = zhashx_lookup(errands->under_way, query->id);
    errand->engine = arena_text(errand->arena, engine);
}
