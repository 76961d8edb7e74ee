/* The statements of each of the desk's commands. */
#pragma once

#include "common/db/db.h"
#include "proto/bus.pb-c.h"

typedef struct {
    /* Its first row is the result. With none, the answer is `if_missing`. */
    const db_query_t *rows;
    const ProtobufCMessageDescriptor *result_type;
    Problem *if_missing;
} answer_plan_t;

/* Adds the command's statements, or refuses it. All is in the batch's arena. */
typedef Problem *desk_command_fn(db_batch_t *batch, const Command *command, answer_plan_t *plan);

desk_command_fn add_incident_retry, add_retry_cancel;
desk_command_fn add_webhook_test, add_webhook_resend;
