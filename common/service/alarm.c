#include "common/service/alarm.h"

#include "common/base/memory.h"

#include <event2/event_struct.h>
#include <stdlib.h>

struct alarm {
    struct event event;
    alarm_fn *ring;
    void *context;
    int64_t period_ms;
};

static void schedule(alarm_t *alarm, int64_t delay_ms)
{
    struct timeval delay = {.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000};
    event_add(&alarm->event, &delay);
}

static void on_due(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    alarm_t *alarm = context;
    if (alarm->period_ms) {
        schedule(alarm, alarm->period_ms);
    }
    alarm->ring(alarm->context);
}

alarm_t *alarm_new(struct event_base *loop, alarm_fn *ring, void *context)
{
    alarm_t *alarm = memory_new(sizeof *alarm);
    alarm->ring = ring;
    alarm->context = context;
    evtimer_assign(&alarm->event, loop, on_due, alarm);
    return alarm;
}

void alarm_destroy(alarm_t **alarm)
{
    if (*alarm) {
        alarm_stop(*alarm);
        free(*alarm);
        *alarm = NULL;
    }
}

void alarm_soon(alarm_t *alarm)
{
    event_active(&alarm->event, EV_TIMEOUT, 0);
}

void alarm_after(alarm_t *alarm, int64_t delay_ms)
{
    alarm->period_ms = 0;
    schedule(alarm, delay_ms > 0 ? delay_ms : 0);
}

void alarm_every(alarm_t *alarm, int64_t period_ms)
{
    alarm->period_ms = period_ms;
    schedule(alarm, period_ms);
}

void alarm_stop(alarm_t *alarm)
{
    event_del(&alarm->event);
}

bool alarm_is_set(const alarm_t *alarm)
{
    return event_pending(&alarm->event, EV_TIMEOUT, NULL) != 0;
}
