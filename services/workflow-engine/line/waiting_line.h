/* Tasks that this engine knows to be waiting for a launcher. It spares a query for each freed slot.
 * PostgreSQL has the true line, and the survey keeps this one in step with it. A waiter may be out
 * of date, which costs one idle decision.
 *
 * Tasks of one profile and one home can use the same slots, so they share a lane. A lane that is
 * held up delays no other. */
#pragma once

#include "common/service/table.h"
#include "services/workflow-engine/line/heap.h"
#include "services/workflow-engine/line/shares.h"

#include <sys/queue.h>

typedef struct lane {
    LIST_ENTRY(lane) link;
    char profile_id[ID_TEXT_SIZE];
    char home_id[ID_TEXT_SIZE];
    /* Both are NULL while this engine's catalog lacks the profile. */
    const AgentProfile *profile;
    share_t *share;
    bool paused;
    /* It is paused, or some of its tasks have yet to learn of the resume. */
    bool has_paused_tasks;
    /* Tasks that this engine put in line, and those that it found there. */
    heap_t own;
    heap_t adopted;

    /* The survey's: the true head, since when it has been that, and whether more lie behind what
     * was last adopted. */
    waiter_t true_head;
    int64_t true_head_since_ms;
    bool refilling;
    bool surveyed;
    /* The missing labels that all its tasks were last seen to name, or NULL. */
    char *named_labels;
} lane_t;

typedef struct waiting_line {
    const Catalog *catalog; /* NULL until it has been read */
    shares_t shares;
    LIST_HEAD(, lane) lanes;
    zhashx_t *lanes_by_key;
    zhashx_t *members;
} waiting_line_t;

waiting_line_t *waiting_line_new(void);
void waiting_line_destroy(waiting_line_t **line);
/* The catalog must last until the next one is given. */
void waiting_line_use_catalog(waiting_line_t *line, const Catalog *catalog);

/* The task waits for a launcher, and so belongs in a line. */
bool waiting_line_is_for(const TaskRecord *task);
/* The lane of a waiting task, which is made if need be. */
lane_t *waiting_line_lane(waiting_line_t *line, const TaskRecord *task);
void waiting_line_remove_lane(waiting_line_t *line, lane_t *lane);
/* False if the task is there already, in the same place, or there is no room. */
bool waiting_line_add(waiting_line_t *line, const TaskRecord *task, bool adopted);
/* Removes the lane's waiters that precede this one. */
void waiting_line_prune(waiting_line_t *line, lane_t *lane, const waiter_t *head);

/* The lane whose head should get the launcher's next slot, or NULL: of the workspace that has the
 * fewest agents, and then by priority and age. */
lane_t *waiting_line_next(const waiting_line_t *line, const LauncherRecord *launcher);
/* Removes the lane's head, and counts it as its workspace's turn. */
waiter_t waiting_line_take(waiting_line_t *line, lane_t *lane);

/* NULL if it is empty. */
const waiter_t *lane_head(const lane_t *lane);
size_t lane_length(const lane_t *lane);
/* It has tasks, and no pause holds them. */
bool lane_is_moving(const lane_t *lane);
/* Its head could take a slot of this launcher now. */
bool lane_can_use(const waiting_line_t *line, const lane_t *lane, const LauncherRecord *launcher);
