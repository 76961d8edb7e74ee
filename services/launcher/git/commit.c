#include "services/launcher/git/commit.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/launcher/git/work.h"

#include <string.h>

enum {
    MAX_MESSAGE_BYTES = 64 * 1024,
    MAX_IDENTITY_BYTES = 256
};

typedef struct {
    const char *name;
    const char *email;
} identity_t;

static Problem *check_identity(arena_t *arena, const char *field, const char *value)
{
    /* git drops these from the ends of a name, and refuses a name that has nothing else. */
    if (value[strspn(value, " .,:;\"\\'")] == '\0') {
        return problem_invalid(arena, field, "an author needs a name and an email address");
    }
    if (strlen(value) > MAX_IDENTITY_BYTES || text_has_control(value) || strpbrk(value, "<>")) {
        return problem_invalid(arena, field,
                               "\"%s\" must be one line of at most %d bytes, without < or >", field,
                               MAX_IDENTITY_BYTES);
    }
    return NULL;
}

static Problem *check_request(arena_t *arena, const CommitRequest *request)
{
    if (text_blank(request->message) || strlen(request->message) > MAX_MESSAGE_BYTES) {
        return problem_invalid(arena, "message", "a commit needs a message of at most %d bytes",
                               MAX_MESSAGE_BYTES);
    }
    if (text_empty(request->author_name) && text_empty(request->author_email)) {
        return NULL;
    }
    Problem *problem = check_identity(arena, "author_name", request->author_name);
    return problem ? problem : check_identity(arena, "author_email", request->author_email);
}

/* Not from the checkout's configuration, which may hold the stand-in that agents commit as. */
static identity_t find_identity(const checkout_t *checkout, const CommitRequest *request)
{
    if (!text_empty(request->author_name)) {
        return (identity_t){request->author_name, request->author_email};
    }
    job_t *job = checkout->job;
    place_t place = {.folder = checkout->clone->is_local ? checkout->clone->url : "/"};
    identity_t identity = {0};
    identity.name = GIT_ASK(job, &place, "config", "--get", "user.name");
    identity.email = GIT_ASK(job, &place, "config", "--get", "user.email");
    return identity;
}

/* git writes the query's id in the reflog as it moves the branch, so no crash parts the two. */
static bool find_commit(const checkout_t *checkout, const char *query_id, Committed *committed)
{
    job_t *job = checkout->job;
    const char *found =
        GIT_ASK(job, &checkout->place, "rev-list", "--walk-reflogs", "-1", "--fixed-strings",
                arena_printf(job->arena, "--grep-reflog=%s", query_id), "--no-commit-header",
                "--encoding=UTF-8", "--format=%H%n%an%n%ae", "HEAD", "--");
    if (text_empty(found)) {
        return false;
    }
    char *lines = text_repair(job->arena, found, strlen(found));
    committed->commit = strsep(&lines, "\n");
    committed->author_name = text_or(strsep(&lines, "\n"), "");
    committed->author_email = text_or(lines, "");
    const char *branch = text_or(GIT_ASK(job, &checkout->place, "branch", "--show-current"), "");
    committed->branch = text_repair(job->arena, branch, strlen(branch));
    committed->task_repository_id = checkout->plan->row->id;
    return true;
}

static Problem *find_uncommitted(const checkout_t *checkout, work_t *work)
{
    job_t *job = checkout->job;
    Problem *problem = work_check_settled(checkout, "commit");
    if (!problem && !text_empty(GIT(job, &checkout->place, "ls-files", "--unmerged"))) {
        problem = problem_with_hint(problem_new(job->arena, 409, "operation_in_progress",
                                                "could not commit files that have conflicts"),
                                    "Ask the agent to resolve them, then try again.");
    }
    *work = problem ? (work_t){0} : work_find(checkout, false);
    if (!problem && !work->has_uncommitted && job_ok(job)) {
        problem = problem_new(job->arena, 409, "nothing_to_commit",
                              "the checkout has no uncommitted work");
    }
    return problem;
}

static Problem *make_commit(const checkout_t *checkout, const char *query_id, identity_t author,
                            const char *snapshot, const char *message)
{
    job_t *job = checkout->job;
    place_t place = checkout->place;
    place.variables = WORDS(arena_printf(job->arena, "GIT_AUTHOR_NAME=%s", author.name),
                            arena_printf(job->arena, "GIT_AUTHOR_EMAIL=%s", author.email),
                            arena_printf(job->arena, "GIT_COMMITTER_NAME=%s", author.name),
                            arena_printf(job->arena, "GIT_COMMITTER_EMAIL=%s", author.email),
                            arena_printf(job->arena, "GIT_REFLOG_ACTION=commit (%s)", query_id));
    /* The files that the changes show and a pull brings, those of nested repositories included. */
    outcome_t outcome = git_run(job, &place, WORDS("read-tree", "--reset", snapshot));
    if (outcome.succeeded) {
        place.input = message;
        place.input_size = strlen(message);
        outcome =
            git_run(job, &place,
                    WORDS("-c", "core.logAllRefUpdates=true", "-c", "i18n.commitEncoding=UTF-8",
                          "commit", "--quiet", "--cleanup=whitespace", "--file=-"));
    }
    if (outcome.succeeded) {
        return NULL;
    }
    if (strstr(outcome.messages, ".lock': File exists")) {
        return problem_with_hint(problem_new(job->arena, 409, "checkout_busy",
                                             "another git command has locked the checkout"),
                                 "Try again once it has finished.");
    }
    command_fail(job, &outcome);
    return NULL;
}

Problem *commit_answer(job_t *job, const char *query_id, const CommitRequest *request,
                       Committed *committed)
{
    Problem *problem = check_request(job->arena, request);
    const checkout_t *checkout =
        problem ? NULL : work_choose_checkout(job, request->task_repository_id, &problem);
    if (!checkout) {
        return problem;
    }
    if (!checkout_is_live(checkout)) {
        return problem_with_hint(
            problem_new(job->arena, 409, "checkout_shelved", "the checkout's folder is put away"),
            "Unarchive or start the task, then try again.");
    }
    if (find_commit(checkout, query_id, committed)) {
        return NULL;
    }
    work_t work;
    problem = find_uncommitted(checkout, &work);
    identity_t author = find_identity(checkout, request);
    if (problem || !job_ok(job)) {
        return problem;
    }
    if (text_blank(author.name) || text_blank(author.email)) {
        problem = problem_new(job->arena, 400, "identity_required", "the commit needs an author");
        problem->field = "author_name";
        return problem_with_hint(problem, "Give a name and an email address, or set user.name and "
                                          "user.email with `git config --global`.");
    }
    problem = make_commit(checkout, query_id, author, work.commit, request->message);
    if (!problem && !find_commit(checkout, query_id, committed)) {
        job_fail(job, FAILURE_FACTS__CAUSE__GIT_FAILED, NULL, "the reflog lacks the new commit");
    }
    return problem;
}
