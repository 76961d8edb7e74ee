/* One execution's reports: numbered, sent in order, and repeated until they are acknowledged. */
#pragma once

#include "services/launcher/host.h"

#include <sys/queue.h>

typedef struct letter letter_t;

typedef struct {
    const host_t *host;
    const char *task_id;
    const Stamp *stamp;
    STAILQ_HEAD(, letter) letters;
    letter_t *first_unsent;
    int64_t last_number;
    size_t kept_bytes;
    size_t sent_bytes;
    int64_t waiting_since_ms;
    unsigned repeats; /* since the last acknowledgement */
    unsigned detours; /* varies the choice of engine */
    bool held;
    bool discarding;
} outbox_t;

/* `task_id` and `stamp` are borrowed. */
void outbox_init(outbox_t *outbox, const host_t *host, const char *task_id, const Stamp *stamp);
/* Drops every report, now and from now on. It is also how an outbox is freed. */
void outbox_discard(outbox_t *outbox);

/* `fact` is one of Report's kinds. The outbox takes the arena that it lives in. */
void outbox_send(outbox_t *outbox, arena_t **arena, void *fact, int64_t generation);
/* While it is held nothing is sent, so that what gathers leaves in one frame. */
void outbox_hold(outbox_t *outbox, bool held);

void outbox_acknowledge(outbox_t *outbox, int64_t number);
void outbox_repeat_if_late(outbox_t *outbox, int64_t now_ms);
void outbox_reroute(outbox_t *outbox);

bool outbox_is_empty(const outbox_t *outbox);
/* Nothing is ever dropped, so its source must pause. */
bool outbox_is_full(const outbox_t *outbox);
