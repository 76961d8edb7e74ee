/* Gives each Query about repositories and checkouts to the module that answers it. */
#pragma once

#include "services/launcher/git/job.h"

/* Sets the answer's result or its problem, or neither if the job fails. */
void queries_answer(job_t *job, const Query *query, Answer *answer);
