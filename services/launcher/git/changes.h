/* A checkout's changes against its base, as a list and as diffs.
 *
 * Both compare two commits in the bare clone, and git gets no name but those that it has listed.
 * So no path and no link can lead anywhere. */
#pragma once

#include "services/launcher/git/job.h"

void changes_answer(job_t *job, TaskChanges *changes);
/* Fills in the diff, or refuses. */
Problem *changes_answer_diff(job_t *job, const DiffRequest *request, Diff *diff);
