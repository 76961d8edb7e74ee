/* SQL about incidents' retries and webhooks that more than one service needs. */
#pragma once

/* Rows for IncidentRetry. A condition on `retry` follows. */
#define SELECT_INCIDENT_RETRIES                                                                    \
    "SELECT retry.*, counts.* FROM incident_retries retry, LATERAL ("                              \
    "  SELECT count(*) AS total_count,"                                                            \
    "    count(*) FILTER (WHERE outcome = 'pending') AS pending_count,"                            \
    "    count(*) FILTER (WHERE outcome = 'accepted') AS accepted_count,"                          \
    "    count(*) FILTER (WHERE outcome = 'stale') AS stale_count,"                                \
    "    count(*) FILTER (WHERE outcome = 'skipped') AS skipped_count,"                            \
    "    count(*) FILTER (WHERE outcome = 'accepted' AND result = 'recovering')"                   \
    "      AS recovering_count,"                                                                   \
    "    count(*) FILTER (WHERE outcome = 'accepted' AND result = 'recovered') AS "                \
    "recovered_count,"                                                                             \
    "    count(*) FILTER (WHERE outcome = 'accepted' AND result = 'failed_again')"                 \
    "      AS failed_again_count,"                                                                 \
    "    count(*) FILTER (WHERE outcome = 'accepted' AND result = 'interrupted')"                  \
    "      AS interrupted_count"                                                                   \
    "  FROM retry_outcomes WHERE retry_id = retry.id) counts WHERE "

/* The webhook that $1 names by its id, or $2 by its name. No name looks like an id. */
#define NAMED_WEBHOOK "FROM webhooks WHERE id = $1::uuid OR name = $2::text"
