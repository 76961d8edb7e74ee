#include "services/workflow-engine/rules/tool_names.h"

#include "common/api/mcp_names.h"
#include "common/api/operations.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_NAMES = 16,
    MAX_NAME_BYTES = 64
};

static const char SUFFIX[] = "_kandev";

typedef struct {
    const char *stems[MAX_NAMES]; /* the names without their suffix */
    size_t count;
} names_t;

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static void collect(arena_t *arena, const char *prompt, names_t *names)
{
    for (const char *end = strstr(prompt, SUFFIX); end && names->count < MAX_NAMES;
         end = strstr(end + 1, SUFFIX)) {
        if (is_in_word(end[strlen(SUFFIX)])) {
            continue;
        }
        /* Two underscores end a prefix, as in mcp__kandev__step_complete_kandev. */
        const char *start = end;
        while (start > prompt && is_in_word(start[-1]) && !(start[-1] == '_' && *start == '_')) {
            start--;
        }
        start += *start == '_';
        if (start >= end || end - start > MAX_NAME_BYTES) {
            continue;
        }
        const char *stem = arena_copy(arena, start, (size_t)(end - start));
        if (!text_in_list(stem, names->stems, names->count)) {
            names->stems[names->count++] = stem;
        }
    }
}

const char *tool_names_note(arena_t *arena, const char *workflow_prompt, const char *step_prompt)
{
    names_t names = {0};
    collect(arena, workflow_prompt, &names);
    collect(arena, step_prompt, &names);
    if (names.count == 0) {
        return "";
    }
    buffer_t note = {0};
    buffer_append_text(&note, "The tools named above have other names here, on the MCP server "
                              "\"" MCP_SERVER_NAME "\":");
    for (size_t i = 0; i < names.count; i++) {
        const operation_t *operation = operation_named(names.stems[i]);
        buffer_printf(&note, "\n- %s%s is %s", names.stems[i], SUFFIX,
                      operation && operation->for_agents ? operation->name : "not available");
    }
    return buffer_finish(&note, arena);
}
