/* Feeds the watchers of single tasks. One read at a time serves all that are due, and watchers at
 * the same place in a transcript share its rows. A slow client is simply not read for until it has
 * caught up, so it loses nothing and holds nobody back. */
#pragma once

#include "services/gateway/events/watcher.h"
#include "services/gateway/reads/pool.h"

typedef struct task_feed task_feed_t;

task_feed_t *task_feed_new(struct event_base *loop, pool_t *pool);
void task_feed_destroy(task_feed_t **feed);

void task_feed_join(task_feed_t *feed, watcher_t *watcher);
void task_feed_leave(task_feed_t *feed, watcher_t *watcher);
/* Looks for whatever the watcher has not been sent. */
void task_feed_refresh(task_feed_t *feed, watcher_t *watcher);
void task_feed_on_changed(task_feed_t *feed, const char *task_id, bool revised);
