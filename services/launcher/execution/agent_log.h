/* Puts an agent's own words in the launcher's log, less its credentials. */
#pragma once

#include "common/service/service.h"
#include "proto/bus.pb-c.h"

/* `words` may be any bytes. Each of their lines is logged as a warning. */
void agent_log_junk(const Order__Start *start, log_subject_t subject, const char *words,
                    size_t size);
/* Also keeps them under the failure's stamp. `evidence` and `last_words` are as a driver gave. */
void agent_log_failure(const service_t *service, const Order__Start *start,
                       const FailureFacts *facts, log_subject_t subject, const char *evidence,
                       const char *last_words);
/* A copy of bounded size, to be logged later. */
const char *agent_log_excerpt(arena_t *arena, const char *evidence);
