/* What one task may hold. docs/api.md lists these. */
#pragma once

enum {
    MAX_TITLE_BYTES = 500,
    MAX_EXTERNAL_ID_BYTES = 255,
    MAX_REPOSITORY_ROWS = 32,
    MAX_QUEUED_PROMPTS = 100,
    MAX_SESSIONS = 500,
    MAX_COMPOSED_PROMPT_BYTES = 4 << 20,
    MAX_PENDING_PERMISSIONS = 256,
};
