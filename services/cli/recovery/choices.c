#include "services/cli/recovery/choices.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/terminal/output.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_SHOWN_BRANCHES = 20
};

bool choices_can_be_asked(const invocation_t *invocation)
{
    return !invocation->json && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

/* "" for an empty line, or the end of the input. */
static const char *ask(arena_t *arena, const char *question)
{
    output_text(arena, stderr, STYLE_BOLD, question);
    char *line = NULL;
    size_t capacity = 0;
    ssize_t size = getline(&line, &capacity, stdin);
    const char *answer = size > 0 ? text_trim(arena, text_repair(arena, line, (size_t)size)) : "";
    free(line);
    return answer;
}

/* The item that the answer spells, or else numbers. NULL if it does neither. */
static const char *item_meant(const char *answer, const char *const *items, size_t count)
{
    int64_t number = 0;
    if (text_to_integer(answer, &number) && number >= 1 && (size_t)number <= count) {
        return items[number - 1];
    }
    return text_in_list(answer, items, count) ? answer : NULL;
}

static const char *meaning_of(const char *action)
{
    static const char *const MEANINGS[][2] = {
        {"retry_default", "start from the remote's default branch"},
        {"pick_base_branch", "choose another base from the remote's branches"},
        {"retry_launch", "launch again, with the prompt that was kept"},
        {"mark_review_done", "move the task to the workflow's last step"},
        {"start_afresh", "make a new checkout on another launcher"},
    };
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        if (text_equal(action, MEANINGS[i][0])) {
            return MEANINGS[i][1];
        }
    }
    return "";
}

const char *choose_action(arena_t *arena, const Failure *failure)
{
    fputc('\n', stderr);
    for (size_t i = 0; i < failure->n_recovery_actions; i++) {
        const char *action = failure->recovery_actions[i];
        output_note(arena, STYLE_PLAIN, "  %zu. %-17s %s", i + 1, action, meaning_of(action));
    }
    for (;;) {
        const char *answer = ask(arena, "Action (a number; Enter to leave): ");
        const char *action =
            item_meant(answer, failure->recovery_actions, failure->n_recovery_actions);
        if (action || text_empty(answer)) {
            return action;
        }
    }
}

typedef struct {
    const char **names;
    size_t count;
    bool unavailable;
} shown_t;

static shown_t show_branches(invocation_t *invocation, const Task *task, const Failure *failure,
                             const char *search)
{
    arena_t *arena = invocation->arena;
    ListBranchesRequest *request = PROTO_NEW(arena, list_branches_request);
    for (size_t i = 0; i < task->n_repositories; i++) {
        if (text_equal(task->repositories[i]->id, failure->task_repository_id)) {
            request->id = task->repositories[i]->repository_id;
        }
    }
    request->workspace_id = task->workspace_id;
    request->search = search;
    request->limit = MAX_SHOWN_BRANCHES;
    BranchList *list = NULL;
    const Problem *problem =
        client_call(invocation->client, arena, "list_branches", request, &list);
    shown_t shown = {.unavailable = problem != NULL};
    if (problem) {
        output_note(arena, STYLE_ALERT, "The branches cannot be listed: %s", problem->detail);
        return shown;
    }
    for (size_t i = 0; i < list->n_branches; i++) {
        const char *name = list->branches[i]->name;
        ARENA_PUSH(arena, shown.names, shown.count, name);
        output_note(arena, STYLE_PLAIN, "  %2zu. %s%s", shown.count, name,
                    list->branches[i]->is_default ? " (default)" : "");
    }
    if (shown.count == 0) {
        output_note(arena, STYLE_DIM, "  No branch matches.");
    } else if (list->total > (int64_t)shown.count) {
        output_note(arena, STYLE_DIM, "  and %zu more", (size_t)list->total - shown.count);
    }
    return shown;
}

void print_branches(invocation_t *invocation, const Task *task, const Failure *failure)
{
    output_note(invocation->arena, STYLE_PLAIN, "The remote's branches:");
    show_branches(invocation, task, failure, "");
}

const char *choose_branch(invocation_t *invocation, const Task *task, const Failure *failure)
{
    const char *answer = "";
    for (;;) {
        shown_t shown = show_branches(invocation, task, failure, answer);
        answer = ask(invocation->arena,
                     shown.unavailable ? "Base branch (Enter to leave): "
                                       : "Base branch (a number, or text to search for; Enter to "
                                         "leave): ");
        if (text_empty(answer)) {
            return NULL;
        }
        /* Only a branch that was on the screen is taken. Anything else is a search. */
        const char *branch = item_meant(answer, shown.names, shown.count);
        if (branch || shown.unavailable) {
            return text_or(branch, answer);
        }
    }
}
