/* What the four files of an execution call in each other. */
#pragma once

#include "services/launcher/execution/execution.h"

log_subject_t execution_subject(const execution_t *execution);
/* Reports a copy of `fact`, one of Report's kinds, after the entries that precede it. */
void execution_report(execution_t *execution, const void *fact);
/* Sends gathered entries when it is their turn, and pauses an agent that is too far ahead. */
void execution_pace(execution_t *execution);

void starting_take_spare(execution_t *execution);
bool starting_can_be_early(const execution_t *execution);
void starting_on_folder(void *context, const char *folder);
/* The checkouts are ready and their rows are stored, so the agent may have its session. */
void starting_proceed(execution_t *execution);
void starting_on_deadline(execution_t *execution);

void turns_begin_configuring(execution_t *execution);
void turns_take_offer(execution_t *execution, const Order *order);
void turns_take_grant(execution_t *execution, const Order *order);
void turns_take_cancel(execution_t *execution, const Order *order);
void turns_take_permit(execution_t *execution, const Order *order);
void turns_on_deadline(execution_t *execution);
void turns_on_ready(void *context, const char *conversation, bool conversation_lost);
void turns_on_line_typed(void *context, const char *author);
void turns_on_activity(void *context);
void turns_on_turn_ended(void *context, const char *stop_reason);

/* Does nothing to an execution that is ending already. */
void ending_begin(execution_t *execution, stop_t how);
/* `timeout_s` is zero unless the cause is a timeout. `evidence` goes to the log. */
void ending_fail(execution_t *execution, FailureFacts__Cause cause, int64_t timeout_s,
                 const char *evidence);
/* With facts that are complete, and already logged. */
void ending_fail_as(execution_t *execution, const FailureFacts *facts);
void ending_on_deadline(execution_t *execution);
void ending_on_failed(void *context, const FailureFacts *facts, const char *evidence);
void ending_on_hung_up(void *context);
void ending_on_gone(void *context, process_end_t end, const char *last_words);
/* Why a program could not be started, from the errno. */
FailureFacts__Cause ending_cause_of_start_error(int error);
