#include "services/cli/editor.h"

#include "common/base/text.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_DRAFT_BYTES = 1 << 20
};

static const char SUFFIX[] = ".md";

static Problem *write_draft(arena_t *arena, const char *text, draft_t *draft)
{
    const char *folder = text_or(getenv("TMPDIR"), "/tmp");
    char *path = arena_printf(arena, "%s/slipway-XXXXXX%s", folder, SUFFIX);
    int descriptor = mkstemps(path, (int)strlen(SUFFIX));
    bool written = descriptor >= 0 && dprintf(descriptor, "%s", text) >= 0;
    int failure = errno;
    if (descriptor >= 0) {
        close(descriptor);
        draft->path = path;
    }
    return written ? NULL
                   : problem_new(arena, 500, "editor_failed",
                                 "could not write a file in \"%s\": %s", folder, strerror(failure));
}

/* The variable is a shell command, as it is for git; the path is only ever its argument. */
static Problem *wait_for_editor(arena_t *arena, const char *path)
{
    const char *editor = text_or(getenv("VISUAL"), text_or(getenv("EDITOR"), "vi"));
    const char *arguments[] = {"sh", "-c", arena_printf(arena, "%s \"$1\"", editor),
                               "sh", path, NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, "/bin/sh", NULL, NULL, (char **)arguments, environ) == 0 &&
        waitpid(child, &status, 0) == child && status == 0) {
        return NULL;
    }
    return problem_new(arena, 500, "editor_failed", "editor \"%s\" failed", editor);
}

static Problem *read_draft(arena_t *arena, draft_t *draft)
{
    FILE *file = fopen(draft->path, "re");
    if (!file) {
        return problem_new(arena, 500, "editor_failed", "could not read the edited file: %s",
                           strerror(errno));
    }
    char *text = arena_alloc(arena, MAX_DRAFT_BYTES + 2);
    size_t size = fread(text, 1, MAX_DRAFT_BYTES + 1, file);
    bool whole = !ferror(file) && size <= MAX_DRAFT_BYTES;
    fclose(file);
    if (!whole || text_valid_prefix(text, size) != size) {
        return problem_new(arena, 400, "editor_failed",
                           "the edited file is not UTF-8 text of at most %d bytes",
                           MAX_DRAFT_BYTES);
    }
    draft->text = text;
    return NULL;
}

Problem *editor_run(arena_t *arena, const char *text, draft_t *draft)
{
    *draft = (draft_t){0};
    Problem *problem = write_draft(arena, text, draft);
    problem = problem ? problem : wait_for_editor(arena, draft->path);
    return problem ? problem : read_draft(arena, draft);
}
