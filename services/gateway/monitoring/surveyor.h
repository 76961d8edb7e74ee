/* Repeats some reads on a connection of its own, and keeps their latest rows.
 *
 * Each survey rests in proportion to what it cost. A short queue is therefore counted about once a
 * second and a long one less often, however many people watch. */
#pragma once

#include "common/db/db.h"
#include "common/service/service.h"

typedef struct surveyor surveyor_t;

/* It changes only between the loop's callbacks. */
typedef struct {
    void **rows;
    size_t row_count;
    int64_t read_ms; /* monotonic; 0 until the first success */
} findings_t;

/* `longest_rest_ms` bounds the rest of a costly survey. */
surveyor_t *surveyor_new(const service_t *service, int64_t longest_rest_ms);
void surveyor_destroy(surveyor_t **surveyor);

/* The findings last as long as the surveyor. */
const findings_t *surveyor_add(surveyor_t *surveyor, const db_statement_t *statement,
                               const ProtobufCMessageDescriptor *row_type);
/* Someone is looking, so for a while the surveys rest less. */
void surveyor_hurry(surveyor_t *surveyor);
/* Its latest reads succeeded, and none is overdue. */
bool surveyor_is_current(const surveyor_t *surveyor);
