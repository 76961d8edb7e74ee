/* The files of one spare checkout, as steps of a job.
 *
 *   spares/ID/files/   a commit's files, without submodules
 *   spares/ID/index    git's index of them
 *
 * The clone knows nothing of them: they have no branch, and are no worktree. */
#pragma once

#include "services/launcher/git/checkout.h"

typedef struct {
    clone_t *clone;
    const char *folder;
    const char *commit;
    const char *seal; /* a digest of every file's identity and time of change */
    int64_t bytes;
} spare_files_t;

/* Sets `bytes` from the commit alone, in which Git LFS files are small. */
bool spare_files_estimate(job_t *job, spare_files_t *files);
bool spare_files_write(job_t *job, const spare_files_t *files);
/* Sets `seal` and `bytes`. False if the files are not exactly the commit's. git must read every
 * file that is as new as its index, so let a second pass after writing them. */
bool spare_files_seal(job_t *job, spare_files_t *files);
/* Does what contents_write would for an attached checkout at `commit`. False, with the checkout
 * untouched, if the files have changed or would not come out as fresh ones. */
bool spare_files_use(const spare_files_t *files, checkout_t *checkout, const char *commit);
