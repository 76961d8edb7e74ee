/* Finds where a row's new branch starts, as the remote has it now, and fetches that. */
#pragma once

#include "services/launcher/git/clone.h"

typedef struct {
    const char *base_branch; /* set once the remote has listed it, whatever fails later */
    const char *base_commit;
    const char *head_branch; /* the `checkout_branch`, as the remote names it, or NULL */
    const char *commit;
    const char *branch;        /* a name that neither the remote nor the clone has */
    const char *edited_commit; /* with `include_changes`: the commit that the user is editing */
} start_point_t;

bool start_point_find(job_t *job, clone_t *clone, const CheckoutPlan *plan, start_point_t *start);
/* Only the base's name, or NULL. It fetches nothing. */
const char *start_point_find_base(job_t *job, clone_t *clone, const CheckoutPlan *plan);
