/* Writes a trace line by line, to --output or to standard output. */
#pragma once

#include "common/base/buffer.h"
#include "services/cli/command/command.h"
#include "services/cli/storm/trace.h"

/* clang-format off */
#define TRACE_OUTPUT_PARAMETER {"--output", "FILE", .help = "Write the trace here, not to standard output"}
/* clang-format on */

typedef struct {
    invocation_t *invocation;
    const char *path;  /* NULL for standard output */
    const char *draft; /* the file takes its name only when it is whole */
    FILE *file;
    buffer_t line;
    size_t total_bytes;
    TraceSummary summary;
} trace_writer_t;

MUST_CHECK Problem *trace_writer_open(trace_writer_t *writer, invocation_t *invocation,
                                      const char *source);
/* Each returns the number by which tasks refer to it. */
int trace_write_workflow(trace_writer_t *writer, TraceWorkflow *workflow);
int trace_write_repository(trace_writer_t *writer, int files);
/* Refuses what would make the trace too large to replay. */
MUST_CHECK Problem *trace_write_task(trace_writer_t *writer, TraceTask *task);
/* Given a problem, it leaves no file and returns that. Otherwise it prints a summary. */
MUST_CHECK Problem *trace_writer_close(trace_writer_t *writer, Problem *problem);
