#include "services/cli/pull/landing.h"

#include "common/base/text.h"

#include <string.h>

enum {
    MAX_ATTEMPTS = 20
};

bool landing_has_commit(arena_t *arena, const char *commit)
{
    return !text_empty(commit) && !commit[strspn(commit, "0123456789abcdef")] &&
           GIT(arena, ".", "cat-file", "-e", arena_printf(arena, "%s^{commit}", commit)).succeeded;
}

Problem *landing_git_problem(arena_t *arena, git_output_t git)
{
    return git.succeeded ? NULL
                         : problem_new(arena, 500, "git_failed", "git failed: %s", git.errors);
}

static const char *branch_ref(arena_t *arena, const char *branch)
{
    return arena_printf(arena, "refs/heads/%s", branch);
}

bool landing_is_untouched(arena_t *arena, const char *branch)
{
    const char *tip = branch_ref(arena, branch);
    return !text_empty(GIT(arena, ".", "for-each-ref", "--points-at", tip, PULLED_REFS).output);
}

static bool contains(arena_t *arena, const char *commit, const char *ancestor)
{
    return GIT(arena, ".", "merge-base", "--is-ancestor", ancestor, commit).succeeded;
}

/* What the branch needs, or NO_OUTCOME if moving it would lose the user's commits. */
static Pull__Outcome judge(arena_t *arena, const char *branch, const char *commit)
{
    git_output_t tip = GIT(arena, ".", "show-ref", "--verify", "--hash", branch_ref(arena, branch));
    if (!tip.succeeded) {
        return PULL__OUTCOME__CREATED;
    }
    if (text_equal(tip.output, commit)) {
        return PULL__OUTCOME__UP_TO_DATE;
    }
    /* The commit of uncommitted files is replaced by the next one, not built upon. */
    if (contains(arena, commit, tip.output) || landing_is_untouched(arena, branch)) {
        return PULL__OUTCOME__UPDATED;
    }
    return contains(arena, tip.output, commit) ? PULL__OUTCOME__UP_TO_DATE
                                               : PULL__OUTCOME__NO_OUTCOME;
}

static const char *candidate(arena_t *arena, const char *branch, int attempt)
{
    if (attempt < 2) {
        return attempt ? arena_printf(arena, "%s-update", branch) : branch;
    }
    return arena_printf(arena, "%s-update-%d", branch, attempt);
}

Problem *landing_place(arena_t *arena, const char *branch, Pull *pull)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        pull->branch = candidate(arena, branch, attempt);
        pull->kept_branch = attempt ? branch : "";
        pull->outcome = judge(arena, pull->branch, pull->commit);
        if (pull->outcome == PULL__OUTCOME__UP_TO_DATE) {
            return NULL;
        }
        if (pull->outcome == PULL__OUTCOME__NO_OUTCOME) {
            continue;
        }
        /* Unlike update-ref, this refuses a branch that any worktree is on, or is rebasing. */
        git_output_t moved =
            GIT(arena, ".", "branch", "--force", "--no-track", "--", pull->branch, pull->commit);
        if (moved.succeeded) {
            const char *mark = arena_printf(arena, PULLED_REFS "/%s", pull->branch);
            return landing_git_problem(arena, GIT(arena, ".", "update-ref", mark, pull->commit));
        }
        if (pull->outcome == PULL__OUTCOME__CREATED) {
            return problem_with_hint(landing_git_problem(arena, moved),
                                     "Name another branch with --branch.");
        }
    }
    return problem_with_hint(problem_new(arena, 409, "branch_in_use",
                                         "branch \"%s\" cannot be moved without loss", branch),
                             "Name another branch with --branch.");
}
