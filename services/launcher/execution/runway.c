#include "services/launcher/execution/runway.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/service/alarm.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    PLACES = 128, /* enough to keep the guardian busy */
    LONGEST_ROLL_MS = 250,
    PAUSE_PER_LAUNCH_US = 40,
    SHORTEST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 4000,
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

/* Returns how long the slowest of those that are left may still roll. */
static int64_t clear_the_slow(runway_t *runway)
{
    for (runway_place_t *slowest = NULL; (slowest = TAILQ_FIRST(&runway->rolling));) {
        int64_t left_ms = slowest->rolling_since_ms + LONGEST_ROLL_MS - clock_monotonic_ms();
        if (left_ms > 0) {
            return left_ms;
        }
        runway_leave(runway, slowest);
    }
    return 0;
}

int64_t runway_pause_us(void *context)
{
    runway_t *runway = context;
    clear_the_slow(runway);
    int64_t pause_us = (PLACES - runway->free_places) * PAUSE_PER_LAUNCH_US;
    return pause_us < SHORTEST_PAUSE_US ? 0 : MIN(pause_us, LONGEST_PAUSE_US);
}

static void admit(void *context)
{
    runway_t *runway = context;
    for (runway_place_t *next = NULL; (next = TAILQ_FIRST(&runway->waiting));) {
        int64_t wait_ms = clear_the_slow(runway);
        if (!runway->free_places) {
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
    if (TAILQ_EMPTY(&runway->waiting) && runway->free_places) {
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
    runway->free_places = PLACES;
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
