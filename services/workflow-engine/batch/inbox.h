/* Inputs that wait for a batch, in the order in which they came. */
#pragma once

#include "common/base/id.h"
#include "common/service/queue_meter.h"
#include "services/workflow-engine/rules/decide.h"

#include <sys/queue.h>

typedef struct letter {
    TAILQ_ENTRY(letter) siblings;
    queue_ticket_t ticket; /* from its posting until its batch is over */
    input_kind_t kind;
    char task_id[ID_TEXT_SIZE];
    char step_id[ID_TEXT_SIZE];
    /* A creation whose external id belongs to `task_id`, which is therefore not its own. */
    bool redirected;
    /* An Ended report, which frees a slot of its sender. */
    bool frees_slot;
    const char *peer;
    ProtobufCBinaryData packed; /* the Command, Report or PullRequestLookup */
} letter_t;

typedef struct {
    TAILQ_HEAD(letter_list, letter) letters;
    size_t count;
    size_t bytes;
} inbox_t;

/* `message` may be NULL. */
letter_t *letter_new(input_kind_t kind, const char *task_id, const char *peer, const void *message);
void letter_destroy(letter_t **letter);
void letter_address(letter_t *letter, const char *task_id);

void inbox_init(inbox_t *inbox);
/* Frees its letters. */
void inbox_clear(inbox_t *inbox);
bool inbox_is_full(const inbox_t *inbox);
void inbox_append(inbox_t *inbox, letter_t *letter);
void inbox_prepend(inbox_t *inbox, letter_t *letter);
/* NULL if it is empty. */
letter_t *inbox_take(inbox_t *inbox);
