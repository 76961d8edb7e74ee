/* Lets the user change a text in their own editor. */
#pragma once

#include "common/base/problem.h"

typedef struct {
    const char *path; /* of a private temporary file, which the caller removes */
    const char *text;
} draft_t;

/* Runs $VISUAL, $EDITOR or vi on a Markdown file that holds `text`, and reads the file back. */
MUST_CHECK Problem *editor_run(arena_t *arena, const char *text, draft_t *draft);
