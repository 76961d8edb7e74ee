/* What a checkout holds, whether it is live or shelved, for those who only look. */
#pragma once

#include "services/launcher/git/checkout.h"

typedef struct {
    const char *head;
    const char *commit; /* `head`, with one more commit on it if `has_uncommitted` */
    bool has_uncommitted;
} work_t;

/* The finished checkout of that row, or of the only one if `row_id` is empty. NULL comes with a
 * problem, unless the job has failed. */
checkout_t *work_choose_checkout(job_t *job, const char *row_id, Problem **problem);
/* With `skip_unreadable`, a file that git cannot add is left out, instead of failing the job. */
work_t work_find(const checkout_t *checkout, bool skip_unreadable);
/* Refuses while a merge, a rebase or the like is half done. `verb` is what cannot be done. */
Problem *work_check_settled(const checkout_t *checkout, const char *verb);
