/* A storm's repositories, which the launcher makes for itself, and the removal of what a storm
 * leaves on its disk.
 *
 *   storms/WORKSPACE/                   the journal, and each synthetic repository
 *   clones/storm-WORKSPACE-DIGEST.git   the clone of each
 */
#pragma once

#include "services/launcher/git/job.h"

/* Takes the launcher's folder and the workspace's id. */
#define STORM_FOLDER_FORMAT "%s/storms/%s"
/* Takes the workspace's id, and the rest of the name. */
#define STORM_CLONE_FORMAT "storm-%s-%s"

/* Where git finds the repository. A synthetic one is made if need be. */
const char *synthetic_resolve(job_t *job, const Repository *repository);
/* Removes the checkouts of the job's task, with their work. */
void synthetic_discard_checkouts(job_t *job);
MUST_CHECK Problem *synthetic_remove_storm(job_t *job, const char *workspace_id);
