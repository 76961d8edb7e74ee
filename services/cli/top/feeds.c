#include "services/cli/top/feeds.h"

#include "common/api/operations.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/cluster.pb-c.h"
#include "proto/incidents.pb-c.h"
#include "services/cli/client/background.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOMENT_MS = 100,
    LISTED_TASKS = 100,
    LISTED_INCIDENTS = 20,
    LISTED_LAUNCHERS = 1000,
    SUBJECT_SIZE = 64,
};

static const struct {
    const char *operation;
    int64_t rest_ms;
} SOURCES[FEED_COUNT] = {
    [FEED_QUEUES] = {"list_queues", 1000},
    [FEED_CONTROLS] = {"list_controls", 2000},
    [FEED_LAUNCHERS] = {"list_launchers", 1000},
    [FEED_INCIDENTS] = {"list_incidents", 2000},
    /* Listing a long queue reads all of it. */
    [FEED_TASKS] = {"list_tasks", 5000},
    [FEED_TIMELINE] = {"get_task_timeline", 1000},
};

typedef struct {
    feed_t feed;
    arena_t *result_arena;
    arena_t *problem_arena;
    int64_t due_ms;
    char subject[SUBJECT_SIZE];
    bool outdated; /* the call under way is about an earlier subject */
} lane_t;

struct feeds {
    background_t *background;
    const char *workspace;
    lane_t lanes[FEED_COUNT];
};

feeds_t *feeds_new(client_t *client, const char *workspace)
{
    feeds_t *feeds = memory_new(sizeof *feeds);
    feeds->background = background_new(client, FEED_COUNT);
    feeds->workspace = workspace;
    return feeds;
}

void feeds_destroy(feeds_t **feeds)
{
    feeds_t *self = *feeds;
    if (!self) {
        return;
    }
    background_destroy(&self->background);
    for (feed_kind_t kind = 0; kind < FEED_COUNT; kind++) {
        arena_destroy(&self->lanes[kind].result_arena);
        arena_destroy(&self->lanes[kind].problem_arena);
    }
    free(self);
    *feeds = NULL;
}

const feed_t *feeds_get(const feeds_t *feeds, feed_kind_t kind)
{
    return &feeds->lanes[kind].feed;
}

const char *feeds_subject(const feeds_t *feeds, feed_kind_t kind)
{
    return feeds->lanes[kind].subject;
}

void feeds_choose(feeds_t *feeds, feed_kind_t kind, const char *subject)
{
    lane_t *lane = &feeds->lanes[kind];
    snprintf(lane->subject, sizeof lane->subject, "%s", subject);
    lane->feed = (feed_t){0};
    lane->due_ms = 0;
    lane->outdated = background_is_busy(feeds->background, kind);
}

static void begin(feeds_t *feeds, feed_kind_t kind)
{
    arena_t *arena = arena_new();
    void *request = proto_new(arena, operation_named(SOURCES[kind].operation)->request);
    if (kind == FEED_TASKS) {
        ListTasksRequest *tasks = request;
        tasks->workspace_id = feeds->workspace;
        tasks->queue = feeds_subject(feeds, kind);
        tasks->limit = LISTED_TASKS;
        tasks->brief = true;
    } else if (kind == FEED_TIMELINE) {
        ((TaskRequest *)request)->task_id = feeds_subject(feeds, kind);
    } else if (kind == FEED_INCIDENTS) {
        ListIncidentsRequest *incidents = request;
        incidents->workspace_id = feeds->workspace;
        incidents->limit = LISTED_INCIDENTS;
    } else if (kind == FEED_LAUNCHERS) {
        ((ClusterListRequest *)request)->limit = LISTED_LAUNCHERS;
    } else if (kind == FEED_CONTROLS) {
        ((ListControlsRequest *)request)->limit = 1; /* of the record; all that are in force come */
    }
    background_begin(feeds->background, kind, SOURCES[kind].operation, request);
    arena_destroy(&arena);
}

static void take_answer(feeds_t *feeds, feed_kind_t kind)
{
    lane_t *lane = &feeds->lanes[kind];
    arena_t *arena = arena_new();
    void *result = proto_new(arena, operation_named(SOURCES[kind].operation)->result);
    Problem *problem = NULL;
    bool ended = background_take(feeds->background, kind, arena, result, &problem);
    if (!ended || lane->outdated) {
        lane->outdated = lane->outdated && !ended;
        arena_destroy(&arena);
        return;
    }
    arena_t **owner = problem ? &lane->problem_arena : &lane->result_arena;
    arena_destroy(owner);
    *owner = arena;
    lane->due_ms = clock_monotonic_ms() + SOURCES[kind].rest_ms;
    lane->feed.answer_count++;
    lane->feed.problem = problem;
    if (!problem) {
        lane->feed.result = result;
        lane->feed.answered_ms = clock_monotonic_ms();
    }
}

bool feeds_wait(feeds_t *feeds, int descriptor)
{
    for (feed_kind_t kind = 0; kind < FEED_COUNT; kind++) {
        bool wanted = kind < FEED_TASKS || !text_empty(feeds_subject(feeds, kind));
        if (wanted && !background_is_busy(feeds->background, kind) &&
            clock_monotonic_ms() >= feeds->lanes[kind].due_ms) {
            begin(feeds, kind);
        }
    }
    bool has_input = background_wait(feeds->background, descriptor, MOMENT_MS);
    for (feed_kind_t kind = 0; kind < FEED_COUNT; kind++) {
        take_answer(feeds, kind);
    }
    return has_input;
}
