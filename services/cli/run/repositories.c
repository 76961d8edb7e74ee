#include "services/cli/run/repositories.h"

#include "common/api/git_names.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/run/clone.h"
#include "services/cli/terminal/output.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_NAME_BYTES = 60,
    MAX_REGISTRATIONS = 5,
    HTTP_FORBIDDEN = 403,
    HTTP_CONFLICT = 409
};

static Problem *list_repositories(invocation_t *invocation, RepositoryList **list)
{
    ListRequest *request = PROTO_NEW(invocation->arena, list_request);
    request->workspace_id = invocation->workspace;
    call_t call = {.operation = "list_repositories", .request = request};
    Problem *problem = client_list(invocation->client, invocation->arena, &call);
    *list = call.result;
    return problem;
}

static Repository *find_by(const RepositoryList *list, const char *field, const char *value)
{
    for (size_t i = 0; i < list->n_repositories && !text_empty(value); i++) {
        if (text_equal(proto_text(list->repositories[i], field), value)) {
            return list->repositories[i];
        }
    }
    return NULL;
}

static bool is_address(const char *text)
{
    return text[strcspn(text, ":/")] == ':' && access(text, F_OK) != 0;
}

/* The last part of the address, with a number if another repository has that name. */
static const char *free_name(arena_t *arena, const RepositoryList *list, const char *url)
{
    char *path = arena_text(arena, url);
    while (text_ends_with(path, "/") || text_ends_with(path, ".git")) {
        path[strlen(path) - (text_ends_with(path, "/") ? 1 : strlen(".git"))] = '\0';
    }
    char *last = path;
    for (char *letter = path; *letter; letter++) {
        if (*letter == '/' || *letter == ':') {
            last = letter + 1;
        } else if (isspace((unsigned char)*letter) || iscntrl((unsigned char)*letter)) {
            *letter = '-';
        }
    }
    const char *stem = text_or(text_cut(arena, last, MAX_NAME_BYTES), "repository");
    const char *name = stem;
    for (int number = 2; find_by(list, "name", name); number++) {
        name = arena_printf(arena, "%s-%d", stem, number);
    }
    return name;
}

static Problem *not_a_repository(arena_t *arena, const char *text)
{
    return problem_with_hint(
        problem_new(arena, 404, "not_found",
                    "\"%s\" is neither a git repository here nor a registered one", text),
        "`slipway repo list` shows the registered ones.");
}

static void complete(arena_t *arena, const RepositoryList *list, RepositoryRequest *request)
{
    if (text_empty(request->name)) {
        request->name = free_name(arena, list, request->url);
    }
    if (text_empty(request->github) && request->url[0] == '/') {
        request->github = git_github_repository(arena, clone_upstream_url(arena, request->url));
    }
}

Problem *repository_complete(invocation_t *invocation, RepositoryRequest *request)
{
    arena_t *arena = invocation->arena;
    /* An absolute path may be one that only the launcher can see. */
    if (!is_address(request->url) && request->url[0] != '/') {
        const char *clone = clone_top_level(arena, request->url);
        if (!clone) {
            return problem_invalid(arena, "url", "\"%s\" is not a git repository", request->url);
        }
        request->url = clone;
    }
    RepositoryList *list = NULL;
    Problem *problem = list_repositories(invocation, &list);
    if (problem) {
        return problem;
    }
    const Repository *twin = text_empty(request->name) ? find_by(list, "url", request->url) : NULL;
    if (twin) {
        return problem_with_hint(problem_new(arena, HTTP_CONFLICT, "already_registered",
                                             "that repository is registered as \"%s\"", twin->name),
                                 "Give --name to register it a second time.");
    }
    if (request->url[0] == '/' && client_is_local(invocation->client) &&
        !clone_top_level(arena, request->url)) {
        output_note(arena, STYLE_ALERT, "No git repository is at %s, as far as this user can see.",
                    request->url);
    }
    complete(arena, list, request);
    return NULL;
}

static Problem *register_url(invocation_t *invocation, const RepositoryList *list, const char *url,
                             Repository **repository)
{
    arena_t *arena = invocation->arena;
    if (url[0] == '/' && !client_is_local(invocation->client)) {
        return problem_with_hint(problem_new(arena, HTTP_FORBIDDEN, "repository_out_of_reach",
                                             "an instance on another machine cannot read \"%s\"",
                                             url),
                                 "Give the repository's URL or registered name with --repo.");
    }
    RepositoryRequest *request = PROTO_NEW(arena, repository_request);
    request->workspace_id = invocation->workspace;
    request->url = url;
    complete(arena, list, request);
    Problem *problem =
        client_call(invocation->client, arena, "create_repository", request, repository);
    if (!problem) {
        output_note(arena, STYLE_DIM, "Registered repository \"%s\".", (*repository)->name);
    } else if (problem->status == HTTP_FORBIDDEN) {
        problem->hint = "The repository is not registered yet. Ask the operator to run `slipway "
                        "repo add`, or name one from `slipway repo list` with --repo.";
    }
    return problem;
}

/* The registered repository that a local clone was made from, or NULL. */
static Repository *find_upstream(arena_t *arena, const RepositoryList *list, const char *clone)
{
    const char *url = clone_upstream_url(arena, clone);
    Repository *repository = find_by(list, "url", url);
    return repository ? repository : find_by(list, "github", git_github_repository(arena, url));
}

static Problem *obtain_once(invocation_t *invocation, const char *text, Repository **repository)
{
    arena_t *arena = invocation->arena;
    RepositoryList *list = NULL;
    Problem *problem = list_repositories(invocation, &list);
    if (problem) {
        return problem;
    }
    static const char *const FIELDS[] = {"name", "id", "url"};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        *repository = find_by(list, FIELDS[i], text);
        if (*repository) {
            return NULL;
        }
    }
    const char *url = text_empty(text) || is_address(text) ? text : clone_top_level(arena, text);
    if (text_empty(url)) {
        return not_a_repository(arena, text);
    }
    *repository = find_by(list, "url", url);
    problem = *repository ? NULL : register_url(invocation, list, url, repository);
    if (problem && problem->status == HTTP_FORBIDDEN && url[0] == '/') {
        *repository = find_upstream(arena, list, url);
    }
    if (problem && *repository) {
        output_note(arena, STYLE_ALERT,
                    "Using the registered repository \"%s\": what you have not pushed is left out.",
                    (*repository)->name);
    }
    return *repository ? NULL : problem;
}

Problem *repository_obtain(invocation_t *invocation, const char *text, Repository **repository)
{
    /* Commands that race to register one repository choose the same name; the losers look again. */
    Problem *problem = obtain_once(invocation, text, repository);
    for (int i = 1; i < MAX_REGISTRATIONS && problem && problem->status == HTTP_CONFLICT; i++) {
        problem = obtain_once(invocation, text, repository);
    }
    return problem;
}
