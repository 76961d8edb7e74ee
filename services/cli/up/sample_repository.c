#include "services/cli/up/sample_repository.h"

#include "services/cli/git_command.h"
#include "services/cli/up/files.h"

#include <stdlib.h>

static const struct {
    const char *name;
    const char *contents;
} FILES[] = {
    {"README.md", "# Greeter\n\nA sample project for the Slipway demo. Run `sh greet.sh NAME`.\n"},
    {"greet.sh", "#!/bin/sh\necho \"Hello, ${1:-world}!\"\n"},
};

/* The user's hooks, signing key and GIT_DIR have no business with the sample. */
static void forget_git_settings(void)
{
    static const char *const LOCATIONS[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                            "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"};
    for (size_t i = 0; i < COUNT_OF(LOCATIONS); i++) {
        unsetenv(LOCATIONS[i]);
    }
    setenv("GIT_CONFIG_GLOBAL", "/dev/null", true);
    setenv("GIT_CONFIG_NOSYSTEM", "1", true);
}

static Problem *commit_everything(arena_t *arena, const char *folder)
{
    forget_git_settings();
    git_output_t git = GIT(arena, folder, "init", "--initial-branch=main");
    if (git.succeeded) {
        git = GIT(arena, folder, "add", "--force", ".");
    }
    if (git.succeeded) {
        git = GIT(arena, folder, "-c", "user.name=Slipway demo", "-c",
                  "user.email=demo@slipway.invalid", "commit", "--message=Add the greeter");
    }
    return git.succeeded ? NULL
                         : problem_new(arena, 500, "git_failed",
                                       "could not make the sample repository: %s", git.errors);
}

Problem *sample_repository_make(arena_t *arena, const char *path)
{
    if (file_exists(path)) {
        return NULL;
    }
    const char *draft = arena_printf(arena, "%s.new", path);
    folder_remove(draft);
    Problem *problem = folder_make(arena, draft);
    for (size_t i = 0; i < COUNT_OF(FILES) && !problem; i++) {
        const char *file = arena_printf(arena, "%s/%s", draft, FILES[i].name);
        problem = file_replace(arena, file, FILES[i].contents);
    }
    if (!problem) {
        problem = commit_everything(arena, draft);
    }
    return problem ? problem : file_rename(arena, draft, path);
}
