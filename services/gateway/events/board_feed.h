/* Feeds the watchers of whole workspaces. Nothing records what such a watcher has seen, so one that
 * may have missed a change is sent `reset`, and lists the tasks again. */
#pragma once

#include "services/gateway/events/watcher.h"
#include "services/gateway/reads/pool.h"

typedef struct board_feed board_feed_t;

board_feed_t *board_feed_new(struct event_base *loop, pool_t *pool);
void board_feed_destroy(board_feed_t **feed);

void board_feed_join(board_feed_t *feed, watcher_t *watcher);
void board_feed_leave(board_feed_t *feed, watcher_t *watcher);
void board_feed_reset(watcher_t *watcher);
void board_feed_on_revised(board_feed_t *feed, const char *workspace_id, const char *task_id);
