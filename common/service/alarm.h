/* A callback that the loop runs later. It may set, stop or destroy its own alarm. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct alarm alarm_t;
typedef void alarm_fn(void *context);

alarm_t *alarm_new(struct event_base *loop, alarm_fn *ring, void *context);
void alarm_destroy(alarm_t **alarm);

/* Rings once, after the callbacks that are already due and before the loop sleeps. Many calls make
 * one ring, which is how work is batched without a timer. */
void alarm_soon(alarm_t *alarm);
/* Rings once. It replaces an earlier time. */
void alarm_after(alarm_t *alarm, int64_t delay_ms);
void alarm_every(alarm_t *alarm, int64_t period_ms);
void alarm_stop(alarm_t *alarm);
bool alarm_is_set(const alarm_t *alarm);
