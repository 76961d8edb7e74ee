#include "services/launcher/execution/spare_agents.h"

#include "common/api/spare.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"
#include "services/launcher/acp/acp.h"
#include "services/launcher/capacity.h"

#include <stdlib.h>
#include <sys/queue.h>

/* Slots can be set higher than the memory allows, and other programs use it too. */
enum {
    MIN_AVAILABLE_BYTES = 1 << 30
};

typedef struct spare_agent {
    arena_t *arena;
    spare_agents_t *owner;
    Order__Start *start; /* with only a profile */
    Spare *origin;
    driver_t *driver; /* NULL while it waits for a lull and a slot */
    int64_t used_ms;
    int64_t started_ms;
    bool dying;
    TAILQ_ENTRY(spare_agent) link;
} spare_agent_t;

TAILQ_HEAD(spare_agent_list, spare_agent);

struct spare_agents {
    const host_t *host;
    struct spare_agent_list living; /* the most recently used first */
    struct spare_agent_list dying;
};

static void forget(spare_agent_t *spare)
{
    TAILQ_REMOVE(spare->dying ? &spare->owner->dying : &spare->owner->living, spare, link);
    if (spare->driver) {
        spare->driver->type->destroy(&spare->driver);
    }
    arena_t *arena = spare->arena;
    arena_destroy(&arena);
}

/* It has no conversation to save. */
static void discard(spare_agent_t *spare)
{
    if (!spare->driver) {
        forget(spare);
    } else if (!spare->dying) {
        TAILQ_REMOVE(&spare->owner->living, spare, link);
        TAILQ_INSERT_TAIL(&spare->owner->dying, spare, link);
        spare->dying = true;
        spare->driver->type->stop(spare->driver, STOP_BY_KILLING);
    }
}

static void on_hung_up(void *context)
{
    spare_agent_t *spare = context;
    log_info("the spare agent of profile %s has failed; the next launch starts its own",
             spare->start->profile->id);
    discard(spare);
}

static void on_failed(void *spare, UNUSED const FailureFacts *facts, UNUSED const char *evidence)
{
    on_hung_up(spare);
}

static void on_gone(void *spare, UNUSED process_end_t end, UNUSED const char *last_words)
{
    forget(spare);
}

static void ignore_activity(UNUSED void *spare)
{
}

static void ignore_junk(UNUSED void *spare, UNUSED const char *line, UNUSED size_t size)
{
}

static void start(spare_agent_t *spare)
{
    static const driver_events_t EVENTS = {.on_activity = ignore_activity,
                                           .on_failed = on_failed,
                                           .on_hung_up = on_hung_up,
                                           .on_junk = ignore_junk,
                                           .on_gone = on_gone};
    const host_t *host = spare->owner->host;
    /* With a task's id and no token, the command line refuses to act as anyone. */
    environment_t environment =
        environment_of_agent(spare->arena, &host->environment, spare->start->profile, "none", "");
    spare->started_ms = clock_monotonic_ms();
    spare->driver = ACP_DRIVER.start(&(driver_spec_t){.host = host,
                                                      .start = spare->start,
                                                      .folder = "/",
                                                      .environment = environment,
                                                      .held = true,
                                                      .is_spare = true,
                                                      .events = &EVENTS,
                                                      .context = spare});
    if (!spare->driver) {
        forget(spare);
    }
}

spare_agents_t *spare_agents_new(const host_t *host)
{
    spare_agents_t *agents = memory_new(sizeof *agents);
    agents->host = host;
    TAILQ_INIT(&agents->living);
    TAILQ_INIT(&agents->dying);
    return agents;
}

static void forget_all(struct spare_agent_list *list)
{
    for (spare_agent_t *spare = TAILQ_FIRST(list), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        forget(spare);
    }
}

void spare_agents_destroy(spare_agents_t **agents)
{
    if (*agents) {
        forget_all(&(*agents)->living);
        forget_all(&(*agents)->dying);
        free(*agents);
        *agents = NULL;
    }
}

/* Discards the spare of another version of the profile. */
static spare_agent_t *find(const spare_agents_t *agents, const AgentProfile *profile)
{
    spare_agent_t *spare = TAILQ_FIRST(&agents->living);
    while (spare && !text_equal(spare->start->profile->id, profile->id)) {
        spare = TAILQ_NEXT(spare, link);
    }
    if (spare && !proto_equal(spare->start->profile, profile)) {
        discard(spare);
        return NULL;
    }
    return spare;
}

driver_t *spare_agents_take(spare_agents_t *agents, const driver_spec_t *spec)
{
    spare_agent_t *spare = find(agents, spec->start->profile);
    driver_t *driver = spare ? spare->driver : NULL;
    if (driver) {
        driver->type->adopt(driver, spec);
        spare->driver = NULL;
        forget(spare);
    }
    return driver;
}

void spare_agents_note_launch(spare_agents_t *agents, const AgentProfile *profile, bool was_spare)
{
    int64_t limit = agents->host->service->settings.spare_agents;
    if (limit == 0 || profile->idle_timeout_s <= 0) {
        return;
    }
    metric_count(METRIC_SPARE_REQUESTS, LABELS("agent", was_spare ? "hit" : "miss"));
    spare_agent_t *spare = find(agents, profile);
    if (spare) {
        TAILQ_REMOVE(&agents->living, spare, link);
    } else {
        arena_t *arena = arena_new();
        spare = ARENA_NEW(arena, spare_agent_t);
        *spare = (spare_agent_t){
            .arena = arena, .owner = agents, .start = PROTO_NEW(arena, order__start)};
        spare->start->profile = proto_copy(arena, profile);
        spare->origin = spare_of_profile(arena, spare->start->profile);
    }
    spare->used_ms = clock_monotonic_ms();
    TAILQ_INSERT_HEAD(&agents->living, spare, link);
    for (; spare && limit > 0; limit--) {
        spare = TAILQ_NEXT(spare, link);
    }
    if (spare) {
        discard(spare);
    }
}

static bool has_lapsed(const spare_agent_t *spare, int64_t now_ms)
{
    const settings_t *settings = &spare->owner->host->service->settings;
    bool is_stuck = spare->driver && !spare->driver->initialized &&
                    now_ms - spare->started_ms > settings->start_timeout_s * 1000;
    return is_stuck || now_ms - spare->used_ms > settings->spare_idle_s * 1000;
}

void spare_agents_tend(spare_agents_t *agents, int64_t free_slots)
{
    int64_t now_ms = clock_monotonic_ms();
    spare_agent_t *wanted = NULL;
    int64_t slots_left = free_slots; /* by the spares that were used more recently */
    int ready_count = 0;
    for (spare_agent_t *spare = TAILQ_FIRST(&agents->living), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        if (has_lapsed(spare, now_ms)) {
            discard(spare);
        } else if (spare->driver) {
            ready_count += spare->driver->initialized;
            slots_left -= wanted == NULL;
        } else if (!wanted) {
            wanted = spare;
        }
    }
    metric_set(METRIC_SPARES, LABELS("agent"), ready_count);
    if (wanted && slots_left > 0 && capacity_available_bytes() >= MIN_AVAILABLE_BYTES) {
        start(wanted);
        spare_agents_fit(agents, free_slots);
    }
}

int64_t spare_agents_count(const spare_agents_t *agents)
{
    int64_t count = 0;
    for (spare_agent_t *spare = TAILQ_FIRST(&agents->living); spare;
         spare = TAILQ_NEXT(spare, link)) {
        count += spare->driver != NULL;
    }
    return count;
}

void spare_agents_fit(spare_agents_t *agents, int64_t free_slots)
{
    for (spare_agent_t *spare = TAILQ_FIRST(&agents->living), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        if (spare->driver && free_slots-- <= 0) {
            discard(spare);
        }
    }
}

void spare_agents_describe(const spare_agents_t *agents, arena_t *arena, Renewal *renewal)
{
    for (spare_agent_t *spare = TAILQ_FIRST(&agents->living); spare;
         spare = TAILQ_NEXT(spare, link)) {
        PROTO_PUSH(arena, renewal, spares, spare->origin);
    }
}

void spare_agents_discard(spare_agents_t *agents, const Spare *which)
{
    for (spare_agent_t *spare = TAILQ_FIRST(&agents->living), *next = NULL; spare; spare = next) {
        next = TAILQ_NEXT(spare, link);
        if (!which || proto_equal(spare->origin, which)) {
            discard(spare);
        }
    }
}
