#include "services/workflow-engine/housekeeper.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/service/alarm.h"
#include "services/workflow-engine/batch/batcher.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    STEP_MS = 1000,
    TASKS_PER_STEP = 1000,
    /* Shelving runs git on the launchers, where launches need it too. */
    WAKES_PER_STEP = 8,
    LONGEST_REST_MS = 60 * 60 * 1000,
};

/* The first few that are due, and the last of a full page. The rules decide again. */
static const db_statement_t WALK = {
    .sql = "WITH page AS ("
           "    SELECT id, CASE WHEN archived_at IS NOT NULL"
           "                    THEN deleted_at IS NULL AND updated_at <= $3"
           "                    ELSE state = 'completed' AND NOT checkouts_released"
           "                         AND launcher_id IS NOT NULL AND launcher_epoch = 0"
           "                         AND updated_at <= $2 END AS due"
           "      FROM tasks WHERE id > $1 ORDER BY id LIMIT $4::bigint)"
           "(SELECT id, true FROM page WHERE due ORDER BY id LIMIT $5)"
           " UNION ALL "
           "(SELECT id, false FROM page ORDER BY id OFFSET $4::bigint - 1)"
           " ORDER BY id"};

struct housekeeper {
    engine_t *engine;
    alarm_t *alarm;
    char after_id[ID_TEXT_SIZE];
    arena_t *arena;
    db_query_t *found;
};

/* Nothing waits more than a tenth of its retention time for the next walk. */
static int64_t rest_ms(const settings_t *settings)
{
    const int64_t retentions_s[] = {settings->checkout_retention_s, settings->archive_retention_s};
    int64_t rest = LONGEST_REST_MS;
    for (size_t i = 0; i < COUNT_OF(retentions_s); i++) {
        rest = retentions_s[i] ? MIN(rest, retentions_s[i] * 100) : rest;
    }
    return rest;
}

static void on_walked(void *context, db_outcome_t outcome)
{
    housekeeper_t *housekeeper = context;
    if (outcome != DB_OK) {
        alarm_after(housekeeper->alarm, STEP_MS);
        return;
    }
    size_t wakes = 0;
    bool has_more = false;
    const char *id = NULL;
    for (size_t row = 0; !has_more && row < db_row_count(housekeeper->found); row++) {
        id = db_text(housekeeper->found, row, 0, housekeeper->arena);
        bool due = db_integer(housekeeper->found, row, 1);
        if (due) {
            batcher_add_wake(housekeeper->engine->batcher, id);
        }
        has_more = !due || ++wakes == WAKES_PER_STEP;
    }
    snprintf(housekeeper->after_id, ID_TEXT_SIZE, "%s", has_more ? id : ID_BEFORE_ALL);
    alarm_after(housekeeper->alarm,
                has_more ? STEP_MS : rest_ms(&housekeeper->engine->service->settings));
}

/* A time before every task, if the retention is for ever. */
static int64_t cut_off_us(int64_t retention_s)
{
    return retention_s ? clock_now_us() - retention_s * MICROSECONDS_PER_SECOND : 1;
}

static void walk(void *context)
{
    housekeeper_t *housekeeper = context;
    const settings_t *settings = &housekeeper->engine->service->settings;
    db_batch_t *batch = db_batch_new();
    housekeeper->arena = db_batch_arena(batch);
    housekeeper->found = db_add(batch, &WALK);
    db_bind_id(housekeeper->found, housekeeper->after_id);
    db_bind_time(housekeeper->found, cut_off_us(settings->checkout_retention_s));
    db_bind_time(housekeeper->found, cut_off_us(settings->archive_retention_s));
    db_bind_integer(housekeeper->found, TASKS_PER_STEP);
    db_bind_integer(housekeeper->found, WAKES_PER_STEP);
    db_submit(housekeeper->engine->db, &batch, on_walked, housekeeper);
}

housekeeper_t *housekeeper_new(engine_t *engine)
{
    housekeeper_t *housekeeper = memory_new(sizeof *housekeeper);
    housekeeper->engine = engine;
    snprintf(housekeeper->after_id, ID_TEXT_SIZE, "%s", ID_BEFORE_ALL);
    housekeeper->alarm = alarm_new(engine->service->loop, walk, housekeeper);
    alarm_after(housekeeper->alarm, STEP_MS);
    return housekeeper;
}

void housekeeper_destroy(housekeeper_t **housekeeper)
{
    if (*housekeeper) {
        alarm_destroy(&(*housekeeper)->alarm);
        free(*housekeeper);
        *housekeeper = NULL;
    }
}
