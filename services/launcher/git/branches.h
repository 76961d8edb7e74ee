/* The branches that a repository has now. */
#pragma once

#include "services/launcher/git/job.h"

/* Asks the only repository of the job's workbench. Fills in the list, or refuses. */
Problem *branches_answer(job_t *job, const ListBranchesRequest *request, BranchList *list);
