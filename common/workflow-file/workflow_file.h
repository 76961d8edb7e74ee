/* The portable workflow file, as Workflow messages and back. docs/workflows.md has the format. */
#pragma once

#include "common/base/arena.h"
#include "proto/api.pb-c.h"

#define WORKFLOW_FILE_TYPE "kandev_workflow"

enum {
    WORKFLOW_FILE_MAX_BYTES = 1 << 20
};

/* Reads YAML or JSON, and checks it whole: a problem gives the line at fault. The workflows have no
 * ids yet, and their steps refer to each other by name. */
MUST_CHECK Problem *workflow_file_read(arena_t *arena, ProtobufCBinaryData file,
                                       WorkflowList **workflows);

typedef enum {
    FILE_AS_YAML,
    FILE_AS_JSON
} file_syntax_t;

const char *workflow_file_write(arena_t *arena, const Workflow *workflow, file_syntax_t syntax);
