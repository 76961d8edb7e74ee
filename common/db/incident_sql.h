/* SQL about incidents' retries and webhooks that more than one service needs. */
#pragma once

#include "common/db/db.h"

/* Whoever changes incidents or outcomes takes this first, for one round trip. They change many of
 * the same rows at the same moments, in no order. */
#define LOCK_INCIDENTS_SQL "SELECT pg_advisory_xact_lock(1936484720, 310)"

/* Gives a row of incident_failures, named `member`, its `state`. */
#define JOIN_MEMBERS_STATE                                                                         \
    "JOIN failure_states state ON state.task_id" DB_IS(                                            \
        "member.task_id") " AND state.seq = member.seq"

/* The outcomes of the row named `retry`. A cancel changes only that row, so that it is instant. */
#define OUTCOMES_OF_RETRY                                                                          \
    "(SELECT seq, task_id, stamp,"                                                                 \
    "   CASE WHEN retry.state = 'cancelled' AND outcome = 'pending' THEN 'skipped'"                \
    "     ELSE outcome END AS outcome,"                                                            \
    "   CASE WHEN retry.state <> 'cancelled' OR outcome <> 'pending' THEN reason"                  \
    "     WHEN sends = 0 THEN 'cancelled' ELSE 'no_answer' END AS reason,"                         \
    "   CASE WHEN outcome = 'accepted' THEN result END AS result"                                  \
    " FROM retry_outcomes WHERE retry_id = retry.id) outcomes"

/* Rows for IncidentRetry. A condition on `retry` follows. */
#define SELECT_INCIDENT_RETRIES                                                                    \
    "SELECT retry.*, counts.* FROM incident_retries retry, LATERAL ("                              \
    "  SELECT count(*) AS total_count,"                                                            \
    "    count(*) FILTER (WHERE outcome = 'pending') AS pending_count,"                            \
    "    count(*) FILTER (WHERE outcome = 'accepted') AS accepted_count,"                          \
    "    count(*) FILTER (WHERE outcome = 'stale') AS stale_count,"                                \
    "    count(*) FILTER (WHERE outcome = 'skipped') AS skipped_count,"                            \
    "    count(*) FILTER (WHERE result = 'recovering') AS recovering_count,"                       \
    "    count(*) FILTER (WHERE result = 'recovered') AS recovered_count,"                         \
    "    count(*) FILTER (WHERE result = 'failed_again') AS failed_again_count,"                   \
    "    count(*) FILTER (WHERE result = 'interrupted') AS interrupted_count"                      \
    "  FROM " OUTCOMES_OF_RETRY ") counts WHERE "

/* The webhook that $1 names by its id, or $2 by its name. No name looks like an id. */
#define NAMED_WEBHOOK "FROM webhooks WHERE id = $1::uuid OR name = $2::text"

/* A test delivery is due from then, which puts it ahead of every other. */
#define TEST_DUE_AT "timestamptz 'epoch'"
