/* Inputs that wait for a batch. Each kind has room of its own, so none can crowd out another.
 *
 * Every second letter taken is a fact: a report, or GitHub's answer. The others come in turn from
 * each workspace's commands and from the chores, which are what a sweep finds. */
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
    /* A task from the line that another engine put there, so any cached copy is old. */
    bool adopted;
    const char *peer;
    const void *message; /* the Command, Report or PullRequestLookup */
    arena_t *arena;      /* holds all of it */
} letter_t;

typedef struct inbox inbox_t;

/* `message` may be NULL. */
letter_t *letter_new(input_kind_t kind, const char *task_id, const char *peer, const void *message);
void letter_destroy(letter_t **letter);
size_t letter_bytes(const letter_t *letter);
void letter_address(letter_t *letter, const char *task_id);

inbox_t *inbox_new(void);
void inbox_destroy(inbox_t **inbox);
/* Frees its letters. */
void inbox_clear(inbox_t *inbox);
bool inbox_is_empty(const inbox_t *inbox);

/* Takes the letter, and says whether there was room. `share` is a command's. A chore that waits
 * already is not added again. */
bool inbox_post(inbox_t *inbox, letter_t *letter, const char *share);
/* Puts a letter that was taken ahead of all others. */
void inbox_return(inbox_t *inbox, letter_t *letter);
/* NULL if it is empty. */
letter_t *inbox_take(inbox_t *inbox);
