/* The sweep's look at the true waiting line. It reads each lane's head, and only where that shows a
 * need, in a second round trip, the tasks behind it:
 *
 *   adopt    tasks that no engine is serving, or that have fallen behind this engine's own
 *   relabel  tasks whose `waiting_for` or `missing_labels` has gone out of date
 *   evict    idle agents of a workspace that is at its limit */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct survey survey_t;

/* It lasts as long as the batch. */
survey_t *survey_begin(engine_t *engine, db_batch_t *batch);
/* After the roster's update. Gives the second round trip, which lasts as long as `*follow_up`, or
 * NULL if none is needed. */
survey_t *survey_review(const survey_t *survey, db_batch_t **follow_up);
/* Takes the second round trip's rows. True if it left work for another sweep. */
bool survey_finish(const survey_t *survey);
