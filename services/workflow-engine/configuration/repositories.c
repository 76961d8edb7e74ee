#include "common/api/git_names.h"
#include "common/base/checks.h"
#include "common/base/text.h"
#include "common/failure/redact.h"
#include "services/workflow-engine/configuration/kind.h"
#include "services/workflow-engine/configuration/storms.h"
#include "services/workflow-engine/rules/catalog.h"

enum {
    MAX_SETUP_COMMAND_BYTES = 64 << 10
};

static object_list_t list(const change_basis_t *basis)
{
    const Catalog *catalog = basis->catalog;
    return (object_list_t){(void *const *)catalog->repositories, catalog->n_repositories};
}

/* A value that came from the address follows it, or it would name another project's pull requests.
 */
static bool github_follows_url(const edit_t *edit, const Repository *repository,
                               const Repository *earlier)
{
    if (command_gave(edit->command, "github")) {
        return false;
    }
    if (!earlier) {
        return text_empty(repository->github);
    }
    return text_equal(earlier->github, git_github_repository(edit->arena, earlier->url));
}

static const char *credential_fault(arena_t *arena, const Repository *repository)
{
    const char *name = repository->credential;
    if (text_empty(name)) {
        return NULL;
    }
    if (!text_equal(redact(arena, name, NULL, 0), name)) {
        return "must be a file's name, not the secret";
    }
    const char *fault = git_credential_name_fault(name);
    return fault ? fault : git_credential_url_fault(arena, repository->url);
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    arena_t *arena = edit->arena;
    Repository *repository = object;
    repository->url = text_trim(arena, repository->url);
    if (storms_include(edit, repository->workspace_id)) {
        return storms_check_repository(edit, repository);
    }
    if (github_follows_url(edit, repository, before)) {
        repository->github = git_github_repository(arena, repository->url);
    }
    const char *branch = repository->default_branch;
    const char *github = repository->github;
    return FIRST_PROBLEM(
        check_fault(arena, "url", git_url_fault(repository->url)),
        check_fault(arena, "default_branch", *branch ? git_branch_fault(branch) : NULL),
        check_fault(arena, "github", *github ? git_github_repository_fault(github) : NULL),
        check_fault(arena, "credential", credential_fault(arena, repository)),
        check_text(arena, "setup_command", repository->setup_command, MAX_SETUP_COMMAND_BYTES));
}

const object_kind_t REPOSITORY_KIND = {
    .noun = "repository",
    .type = &repository__descriptor,
    .in_use_hint = "Delete those tasks first, the archived ones too.",
    .list = list,
    .complete = complete,
};
