/* Commits a checkout's uncommitted work, as the person who asks. */
#pragma once

#include "services/launcher/git/job.h"

/* Fills in the result, or refuses. A `query_id` that has made a commit gives that one again. */
Problem *commit_answer(job_t *job, const char *query_id, const CommitRequest *request,
                       Committed *committed);
