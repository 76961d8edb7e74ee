/* A checkout's work as a git bundle, which a client reads piece by piece. */
#pragma once

#include "services/launcher/git/job.h"

bundles_t *bundles_new(struct event_base *loop);
void bundles_destroy(bundles_t **bundles);

/* Fills in the piece, or refuses. Without `request->bundle`, it makes a new bundle first. */
Problem *bundles_answer(job_t *job, const BundleRequest *request, BundlePiece *piece);
