/* One repository row's worktree, and the record that says how far it has got.
 *
 *   tasks/DIGIT/TASK.GENERATION/NAME/            its files
 *   clones/CLONE.git/worktrees/ROW.GENERATION/   its HEAD, index and submodules
 *   records/ROW.GENERATION                       its CheckoutRecord
 */
#pragma once

#include "proto/records.pb-c.h"
#include "services/launcher/git/clone.h"

/* Takes the launcher's folder, the row's id and the generation. */
#define CHECKOUT_RECORD_FORMAT "%s/records/%s.%d"

typedef struct {
    job_t *job;
    const CheckoutPlan *plan;
    const char *key;        /* ROW.GENERATION */
    CheckoutRecord *record; /* with no phase, if nothing has been made */
    clone_t *clone;
    place_t place;
    bool is_occupied; /* its agent has started in its folder */
    /* Its id and base alone, once the remote is known to have that base. */
    TaskRepository *verified_row;
} checkout_t;

/* Tasks are spread over 16 folders by the last digit of their ids, since a file system finds and
 * renames an entry faster in a small one. */
const char *task_folder_path(arena_t *arena, const char *root, const char *task_id,
                             int32_t generation);
const char *checkout_task_folder(job_t *job);
bool checkout_make_task_folder(job_t *job);
/* One for each of the workbench's rows, or NULL. */
checkout_t *checkout_open_all(job_t *job);

/* Whether an agent may have worked in it. */
bool checkout_was_finished(const checkout_t *checkout);
/* Whether its folder is there, and is the place where its work is. */
bool checkout_is_live(const checkout_t *checkout);
/* Saves the record. */
bool checkout_enter(checkout_t *checkout, CheckoutRecord__Phase phase);
/* Removes all trace of one that was never finished, and points it at the plan's repository. */
bool checkout_discard(checkout_t *checkout);

/* Makes an empty folder that is a worktree of the clone: on the row's branch, unless the clone
 * still knows the worktree. */
bool checkout_attach(checkout_t *checkout);
/* The checkout's place, with an index of its own that starts out missing. */
place_t checkout_scratch_place(const checkout_t *checkout);
/* The full name of the row's branch. */
const char *checkout_branch_ref(const checkout_t *checkout);
