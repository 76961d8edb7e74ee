#include "services/launcher/execution/runway.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/service/alarm.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PLACES_PER_PROCESSOR = 64,
    LONGEST_ROLL_MS = 250,
};

typedef TAILQ_HEAD(, runway_place) places_t;

struct runway {
    places_t waiting;
    places_t rolling;
    long free_places;
    alarm_t *admit;
};

void runway_leave(runway_t *runway, runway_place_t *place)
{
    if (place->state == RUNWAY_WAITING) {
        TAILQ_REMOVE(&runway->waiting, place, link);
    } else if (place->state == RUNWAY_ROLLING) {
        TAILQ_REMOVE(&runway->rolling, place, link);
        runway->free_places++;
        if (!TAILQ_EMPTY(&runway->waiting)) {
            alarm_soon(runway->admit);
        }
    }
    place->state = RUNWAY_OFF;
}

static void roll(runway_t *runway, runway_place_t *place)
{
    place->state = RUNWAY_ROLLING;
    place->rolling_since_ms = clock_monotonic_ms();
    TAILQ_INSERT_TAIL(&runway->rolling, place, link);
    runway->free_places--;
}

/* How long until there is a free place at the latest. */
static int64_t make_room(runway_t *runway)
{
    if (runway->free_places) {
        return 0;
    }
    runway_place_t *slowest = TAILQ_FIRST(&runway->rolling);
    int64_t left_ms = slowest->rolling_since_ms + LONGEST_ROLL_MS - clock_monotonic_ms();
    if (left_ms > 0) {
        return left_ms;
    }
    runway_leave(runway, slowest);
    return 0;
}

static void admit(void *context)
{
    runway_t *runway = context;
    for (runway_place_t *next = NULL; (next = TAILQ_FIRST(&runway->waiting));) {
        int64_t wait_ms = make_room(runway);
        if (wait_ms) {
            alarm_after(runway->admit, wait_ms);
            return;
        }
        runway_leave(runway, next);
        roll(runway, next);
        next->begin(next->context);
    }
}

bool runway_enter(runway_t *runway, runway_place_t *place, void (*begin)(void *context),
                  void *context)
{
    if (TAILQ_EMPTY(&runway->waiting) && make_room(runway) == 0) {
        roll(runway, place);
        return true;
    }
    *place = (runway_place_t){.state = RUNWAY_WAITING, .begin = begin, .context = context};
    TAILQ_INSERT_TAIL(&runway->waiting, place, link);
    alarm_soon(runway->admit);
    return false;
}

runway_t *runway_new(struct event_base *loop)
{
    runway_t *runway = memory_new(sizeof *runway);
    TAILQ_INIT(&runway->waiting);
    TAILQ_INIT(&runway->rolling);
    runway->free_places = PLACES_PER_PROCESSOR * sysconf(_SC_NPROCESSORS_ONLN);
    runway->admit = alarm_new(loop, admit, runway);
    return runway;
}

void runway_destroy(runway_t **runway)
{
    if (*runway) {
        alarm_destroy(&(*runway)->admit);
        free(*runway);
        *runway = NULL;
    }
}
