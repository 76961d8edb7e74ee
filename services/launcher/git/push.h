/* Pushes a checkout's commits, only ever as a fast-forward. */
#pragma once

#include "services/launcher/git/job.h"

/* Fills in the result, or refuses. A repeated query pushes the commit that it first found. */
Problem *push_answer(job_t *job, const Query *query, Pushed *pushed);
