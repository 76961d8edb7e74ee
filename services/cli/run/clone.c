#include "services/cli/run/clone.h"

#include "common/base/text.h"
#include "services/cli/git_command.h"

#include <string.h>

static const char *output_or_empty(git_output_t git)
{
    return git.succeeded ? git.output : "";
}

const char *clone_top_level(arena_t *arena, const char *folder)
{
    git_output_t top = GIT(arena, folder, "rev-parse", "--show-toplevel");
    if (!top.succeeded) {
        /* A bare repository has no working tree. */
        top = GIT(arena, folder, "rev-parse", "--absolute-git-dir");
    }
    return top.succeeded ? top.output : NULL;
}

const char *clone_branch(arena_t *arena, const char *clone)
{
    return output_or_empty(GIT(arena, clone, "branch", "--show-current"));
}

static const char *remote_url(arena_t *arena, const char *clone, const char *remote)
{
    return output_or_empty(GIT(arena, clone, "remote", "get-url", "--", remote));
}

const char *clone_upstream_url(arena_t *arena, const char *clone)
{
    const char *key = arena_printf(arena, "branch.%s.remote", clone_branch(arena, clone));
    const char *url = remote_url(arena, clone, output_or_empty(GIT(arena, clone, "config", key)));
    if (text_empty(url)) {
        url = remote_url(arena, clone, "origin");
    }
    if (text_empty(url)) {
        url = remote_url(arena, clone, output_or_empty(GIT(arena, clone, "remote")));
    }
    return url;
}

size_t clone_uncommitted(arena_t *arena, const char *clone, const char ***paths)
{
    /* Without the first option, git would refresh the user's index. */
    git_output_t status = GIT(arena, clone, "--no-optional-locks", "status", "--porcelain", "-z",
                              "--no-renames", "--untracked-files=normal");
    const char **found = NULL;
    size_t count = 0;
    const char *end = status.output + (status.succeeded ? status.output_size : 0);
    for (const char *line = status.output; line < end; line += strlen(line) + 1) {
        ARENA_PUSH(arena, found, count, line + strnlen(line, strlen("XY ")));
    }
    *paths = found;
    return count;
}
