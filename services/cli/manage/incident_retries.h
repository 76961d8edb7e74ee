/* Follows an incident's retry, and reports its outcomes. */
#pragma once

#include "proto/incidents.pb-c.h"
#include "services/cli/command/command.h"

/* Prints the counts, and each task that has not simply recovered. With --json, every outcome. */
MUST_CHECK Problem *retry_report(invocation_t *invocation, const IncidentRetry *retry);
/* Waits until every recovery is sent and has ended, unless --no-wait is given, and then reports. */
MUST_CHECK Problem *retry_follow(invocation_t *invocation, const IncidentRetry *retry);
