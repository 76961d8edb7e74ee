#include "common/failure/causes.h"

#include "common/base/memory.h"
#include "common/base/text.h"

#define CAUSE(name) FAILURE_FACTS__CAUSE__##name
#define CATEGORY(name) FAILURE__CATEGORY__##name
#define CHECKOUT CATEGORY(WORKSPACE_CHECKOUT_FAILED)
#define GATE CATEGORY(PR_ALREADY_CLOSED)
#define GENERIC CATEGORY(GENERIC_LAUNCH_FAILURE)

static const char RAISE_LIMITS[] = "Raise the launcher's limits on memory, processes and open "
                                   "files, or lower SLIPWAY_LAUNCHER_SLOTS, then retry the launch.";
static const char FREE_SPACE[] = "Free space on the launcher's disk, for instance by archiving "
                                 "finished tasks, then retry the launch.";
static const char READ_THE_OUTPUT[] =
    "Read the output with `slipway failure-output STAMP`, as the operator, then retry the launch.";

/* The first row that fits is used, so a cause's row for any site follows its others. */
const failure_cause_t FAILURE_CAUSES[] = {
    /* The base */
    {CAUSE(BRANCH_NOT_FOUND), SITE_ANY, CATEGORY(BASE_BRANCH_MISSING),
     .message = "base branch{ref} does not exist in {repository}",
     .hint = "Start from the default branch, or pick another. To keep this one, push it and then "
             "pick it. "
             "If the repository's settings name it as the default, change that with `slipway repo "
             "update`."},
    {CAUSE(DEFAULT_BRANCH_UNRESOLVED), SITE_ANY, CATEGORY(DEFAULT_BRANCH_UNRESOLVED),
     .message = "could not tell the default branch of {repository}",
     .hint = "Its HEAD names no branch. Choose a base branch, or set a default with `slipway repo "
             "update` and retry the launch."},
    {CAUSE(REPOSITORY_EMPTY), SITE_ANY, CATEGORY(DEFAULT_BRANCH_UNRESOLVED),
     .message = "{repository} has no commits to start from",
     .hint = "Give the repository its first commit, then retry the launch."},

    /* Fetching and checking out */
    {CAUSE(REF_NOT_FOUND), SITE_ANY, CHECKOUT,
     .message = "branch or pull request{ref} does not exist in {repository}",
     .hint = "Push it and retry the launch, or create a task with the right checkout_branch or "
             "pr_number."},
    {CAUSE(REPOSITORY_NOT_FOUND), SITE_GIT, CHECKOUT,
     .message = "could not find {repository} at its address",
     .hint = "Correct the address with `slipway repo update`, then retry the launch. A private "
             "repository also looks missing to an account that may not read it."},
    {CAUSE(AUTHENTICATION_REQUIRED), SITE_GIT, CHECKOUT,
     .message = "{repository} needs credentials that git does not have",
     .hint = "Name a credential with `slipway repo update --credential`, or give the launcher's "
             "user a credential helper or SSH key that needs no prompt, then retry the launch."},
    {CAUSE(CREDENTIAL_MISSING), SITE_GIT, CHECKOUT,
     .message = "the credential{ref} of {repository} is not among the deployment's secrets",
     .hint = "Put a file of that name in every workflow engine's SLIPWAY_CREDENTIALS_DIR, or name "
             "another with `slipway repo update --credential`, then retry the launch."},
    {CAUSE(CREDENTIAL_UNUSABLE), SITE_GIT, CHECKOUT,
     .message = "the credential{ref} of {repository} cannot be used",
     .hint = "Make its file readable by the workflow engines, with a token on one line for an "
             "https address or a private key for an ssh one, then retry the launch."},
    {CAUSE(CREDENTIAL_REFUSED), SITE_GIT, CHECKOUT,
     .message = "the host of {repository} refused its credential{ref}",
     .hint = "It may have expired, been revoked or lack access, or be a key with a passphrase. "
             "Replace its file, which needs no restart, then retry the launch."},
    {CAUSE(HOST_KEY_UNKNOWN), SITE_GIT, CHECKOUT,
     .message = "the SSH host key of {repository} is unknown or has changed",
     .hint = "Verify the host's key and put it in the file known_hosts in "
             "SLIPWAY_CREDENTIALS_DIR, then retry the launch."},
    {CAUSE(PERMISSION_DENIED), SITE_GIT, CHECKOUT, .message = "access to {repository} was denied",
     .hint = "Let the launcher's user, or the account that its git signs in with, read the "
             "repository, then retry the launch."},
    {CAUSE(TRANSPORT_UNAVAILABLE), SITE_GIT, CHECKOUT,
     .message = "could not reach the host of {repository}",
     .hint = "Check the launcher's network, proxy and certificates, and that the host is up, then "
             "retry the launch."},
    {CAUSE(TIMEOUT), SITE_GIT, CHECKOUT, .message = "git ran out of time on {repository}",
     .hint =
         "Retry the launch. If the repository is very large, raise SLIPWAY_GIT_TIMEOUT_S first."},
    {CAUSE(RATE_LIMITED), SITE_GIT, CHECKOUT,
     .message = "the host of {repository} is limiting requests",
     .hint = "Wait a few minutes, then retry the launch."},
    {CAUSE(DISK_FULL), SITE_GIT, CHECKOUT,
     .message = "no disk space is left to check out {repository}", .hint = FREE_SPACE},
    {CAUSE(RESOURCES_EXHAUSTED), SITE_GIT, CHECKOUT,
     .message = "the launcher lacks the resources to check out {repository}", .hint = RAISE_LIMITS},
    {CAUSE(COMMAND_NOT_FOUND), SITE_GIT, CHECKOUT,
     .message = "could not run git to check out {repository}",
     .hint = "Install git on the launcher's machine, then retry the launch."},
    {CAUSE(SUBMODULE_FAILED), SITE_ANY, CHECKOUT,
     .message = "could not check out submodule{ref} of {repository}",
     .hint = "Check that the launcher's user can fetch the submodule and that its commit was "
             "pushed, then retry the launch."},
    {CAUSE(CHECKOUT_MISSING), SITE_ANY, CHECKOUT,
     .message = "the checkout of {repository} is gone from the launcher's disk",
     .hint = "Retry the launch to check it out again. Edits that were never committed went with "
             "the folder."},
    {CAUSE(GIT_FAILED), SITE_ANY, CHECKOUT, .message = "git failed while checking out {repository}",
     .hint = "Read what git said with `slipway failure-output STAMP`, as the operator, and correct "
             "the cause, then retry the launch."},
    {CAUSE(UNKNOWN), SITE_GIT, CHECKOUT, .message = "could not check out {repository}",
     .hint = READ_THE_OUTPUT},

    /* The set-up command */
    {CAUSE(SETUP_FAILED), SITE_ANY, CHECKOUT,
     .message = "the set-up command of {repository} failed",
     .hint = "Read its output with `slipway failure-output STAMP`, as the operator. Correct the "
             "command with `slipway repo update`, then retry the launch."},
    {CAUSE(TIMEOUT), SITE_SETUP, CHECKOUT,
     .message = "the set-up command of {repository} ran out of time",
     .hint = "Make sure that it waits for no input, and shorten it with `slipway repo update` or "
             "raise SLIPWAY_SETUP_TIMEOUT_S, then retry the launch."},
    {CAUSE(DISK_FULL), SITE_SETUP, CHECKOUT,
     .message = "no disk space is left to set up {repository}", .hint = FREE_SPACE},
    {CAUSE(RESOURCES_EXHAUSTED), SITE_SETUP, CHECKOUT,
     .message = "the launcher lacks the resources to set up {repository}", .hint = RAISE_LIMITS},
    {CAUSE(UNKNOWN), SITE_SETUP, CHECKOUT,
     .message = "could not run the set-up command of {repository}", .hint = READ_THE_OUTPUT},

    /* The agent */
    {CAUSE(COMMAND_NOT_FOUND), SITE_AGENT, GENERIC, .advice = ADVICE_INSTALL,
     .message = "the program of {agent} is not installed on the launcher",
     .hint = "Install it on the launcher's PATH, or correct the command with `slipway agent "
             "update`, then retry the launch."},
    {CAUSE(AUTHENTICATION_REQUIRED), SITE_AGENT, GENERIC, .advice = ADVICE_SIGN_IN,
     .message = "{agent} is not signed in",
     .hint = "Sign in to the agent as the launcher's user, or give it its API key with `slipway "
             "agent update`, then retry the launch."},
    {CAUSE(PERMISSION_DENIED), SITE_AGENT, GENERIC, .message = "{agent} was denied permission",
     .hint = "Check that the launcher's user may run the agent's program and that its account may "
             "use the model, then retry the launch."},
    {CAUSE(TRANSPORT_UNAVAILABLE), SITE_AGENT, GENERIC,
     .message = "{agent} could not reach its provider",
     .hint = "Check the launcher's network and proxy, and the provider's status, then retry the "
             "launch."},
    {CAUSE(TIMEOUT), SITE_AGENT, GENERIC, .message = "{agent} did not answer in time",
     .hint = "Check that its command speaks the Agent Client Protocol, or shows its ready pattern "
             "if it is a terminal program, and can reach its provider, "
             "then retry the launch. For a slow agent, raise SLIPWAY_START_TIMEOUT_S or "
             "SLIPWAY_SILENCE_TIMEOUT_S."},
    {CAUSE(RATE_LIMITED), SITE_AGENT, GENERIC,
     .message = "the provider of {agent} is limiting requests",
     .hint = "Wait a few minutes, then retry the launch."},
    {CAUSE(QUOTA_EXHAUSTED), SITE_ANY, GENERIC,
     .message = "{agent} has used up its quota or credit",
     .hint = "Add credit or wait for the quota to renew, or give it another account with `slipway "
             "agent update`, then retry the launch."},
    {CAUSE(AGENT_EXITED), SITE_ANY, GENERIC, .message = "{agent} exited unexpectedly",
     .hint = "Read its last output with `slipway failure-output STAMP`, as the operator, and "
             "correct the cause, then retry the launch."},
    {CAUSE(AGENT_ERROR), SITE_ANY, GENERIC, .message = "{agent} answered with an error",
     .hint = "Read the error with `slipway failure-output STAMP`, as the operator, and correct the "
             "cause, then retry the launch."},
    {CAUSE(EMPTY_ANSWER), SITE_ANY, GENERIC, .message = "the model of {agent} gave no answer",
     .hint = "Its provider may have blocked the prompt or the answer. Retry the launch, or send "
             "the request in other words."},
    {CAUSE(MODEL_NOT_CHOSEN), SITE_ANY, GENERIC,
     .message = "{agent} would send the task to its maker's free model{ref}",
     .hint = "Name the model that it should use, even if it is that one, with `slipway agent "
             "update --model`, then retry the launch."},
    {CAUSE(PROTOCOL_ERROR), SITE_AGENT, GENERIC,
     .message = "{agent} did not follow the Agent Client Protocol",
     .hint = "Make sure that its command starts it in ACP mode, version 1. Correct it with "
             "`slipway agent update`, then retry the launch."},
    {CAUSE(OUTPUT_TOO_LARGE), SITE_ANY, GENERIC,
     .message = "{agent} sent more at once than Slipway accepts",
     .hint = "Retry the launch, and ask the agent to write large output to a file."},
    {CAUSE(SETTING_REJECTED), SITE_ANY, GENERIC,
     .message = "the model, mode or option{ref} is not one that {agent} offers",
     .hint = "Choose one that it offers, with `slipway agent update` or in the workflow's step, "
             "then retry the launch."},
    {CAUSE(UNKNOWN), SITE_AGENT, GENERIC, .message = "{agent} failed", .hint = READ_THE_OUTPUT},

    /* Launchers and admission */
    {CAUSE(DISK_FULL), SITE_ANY, GENERIC, .message = "the launcher's disk is full",
     .hint = FREE_SPACE},
    {CAUSE(RESOURCES_EXHAUSTED), SITE_ANY, GENERIC,
     .message = "the launcher lacks the resources to run {agent}", .hint = RAISE_LIMITS},
    {CAUSE(LAUNCHER_LOST), SITE_ANY, GENERIC, .message = "the launcher that ran {agent} was lost",
     .hint = "Make sure that the launcher is running, then retry the launch. The checkout stays on "
             "its disk."},
    {CAUSE(LAUNCHER_GONE), SITE_ANY, GENERIC, .shared = true,
     .message = "the launcher that has the task's work is not running",
     .hint = "Work that was not pushed is only on that machine. Start its launcher and retry the "
             "launch, or start afresh without that work."},
    {CAUSE(DELIVERY_UNCERTAIN), SITE_ANY, GENERIC,
     .message = "{agent} may or may not have received the prompt",
     .hint = "Slipway never sends a prompt twice by itself. Look at the checkout for signs of "
             "work, and retry the launch if the prompt should be sent again."},
    {CAUSE(PROFILE_NOT_FOUND), SITE_ANY, GENERIC,
     .message = "the agent profile{ref} that this task needs does not exist",
     .hint = "Create it with `slipway agent add`, then retry the launch."},
    {CAUSE(TOO_MANY_SESSIONS), SITE_ANY, GENERIC, .shared = true,
     .message = "the task has as many sessions as one task may have",
     .hint = "Carry on in a session that it has, or in a new task."},
    {CAUSE(PROMPT_TOO_LARGE), SITE_ANY, GENERIC,
     .message = "the prompt for {agent} is too large with the step's prompt around it",
     .hint = "Shorten the text or the step's prompt, then retry the launch. The limit is 4 MiB, "
             "120 KiB as an argument, and 4,000 bytes a line for a terminal in line mode."},
    {CAUSE(AUTOMATION_LOOP), SITE_ANY, GENERIC, .shared = true,
     .message = "the workflow kept starting agents with no input from a person",
     .hint = "Look for steps that move the task in a circle. Send a message or retry the launch to "
             "go on; SLIPWAY_MAX_AUTOMATIC_STARTS sets the limit."},

    /* The pull-request gate. The words for GitHub's faults also serve other requests to it. */
    {CAUSE(PR_ALREADY_CLOSED), SITE_ANY, GATE,
     .message =
         "no agent was started, because the task's pull request{ref} is already merged or closed",
     .hint = "Move the task on if the work is done, or start the agent yourself if it is not."},
    {CAUSE(PR_NOT_CLOSED), SITE_ANY, GATE,
     .message = "the review was not marked done, because the task's pull request{ref} is open "
                "again or no longer known to be closed",
     .hint = "Retry the launch to start the step's agent, or move the task yourself."},
    {CAUSE(AUTHENTICATION_REQUIRED), SITE_GITHUB, GATE, .message = "GitHub wants a valid token",
     .hint = "Set SLIPWAY_GITHUB_TOKEN to one that has not expired and restart Slipway, then try "
             "again."},
    {CAUSE(CREDENTIAL_MISSING), SITE_GITHUB, GATE,
     .message = "the credential of {repository} is not among the deployment's secrets",
     .hint = "Put its file in every workflow engine's SLIPWAY_CREDENTIALS_DIR, then try again."},
    {CAUSE(CREDENTIAL_UNUSABLE), SITE_GITHUB, GATE,
     .message = "the credential of {repository} cannot be used",
     .hint = "Correct its file, as the workflow engine's log says, then try again."},
    {CAUSE(CREDENTIAL_REFUSED), SITE_GITHUB, GATE,
     .message = "GitHub refused the credential of {repository}",
     .hint = "Put a token in its file that may read pull requests, and write them if Slipway is to "
             "open any, then try again."},
    {CAUSE(PERMISSION_DENIED), SITE_GITHUB, GATE,
     .message = "GitHub denied access to the pull requests of {repository}",
     .hint = "Let the token in SLIPWAY_GITHUB_TOKEN read them, and write them if Slipway is to "
             "open any, then try again."},
    {CAUSE(REPOSITORY_NOT_FOUND), SITE_GITHUB, GATE,
     .message = "GitHub could not find {repository} or its pull request{ref}",
     .hint = "Check the repository's owner/name and SLIPWAY_GITHUB_API_URL, then try again. A "
             "private repository also looks missing unless SLIPWAY_GITHUB_TOKEN may read it."},
    {CAUSE(TRANSPORT_UNAVAILABLE), SITE_GITHUB, GATE,
     .message = "GitHub is down or could not be reached",
     .hint = "Check the workflow engine's network, proxy and certificates, and GitHub's status, "
             "then try again."},
    {CAUSE(TIMEOUT), SITE_GITHUB, GATE, .message = "GitHub did not answer in time",
     .hint = "Try again in a moment."},
    {CAUSE(RATE_LIMITED), SITE_GITHUB, GATE, .message = "GitHub is limiting requests",
     .hint = "Try again later; the workflow engine's log says when. Without SLIPWAY_GITHUB_TOKEN, "
             "GitHub allows only 60 requests an hour."},
    {CAUSE(UNKNOWN), SITE_GITHUB, GATE, .message = "GitHub's reply could not be used",
     .hint = "Check SLIPWAY_GITHUB_API_URL and SLIPWAY_GITHUB_API_VERSION, then try again."},

    {CAUSE(UNKNOWN), SITE_ANY, GENERIC, .message = "the launch failed", .hint = READ_THE_OUTPUT},
};

const size_t FAILURE_CAUSE_COUNT = COUNT_OF(FAILURE_CAUSES);

const recovery_action_t RECOVERY_ACTIONS[] = {
    {CATEGORY(BASE_BRANCH_MISSING), OFFERED_FOR_A_ROW, "retry_default"},
    {CATEGORY(BASE_BRANCH_MISSING), OFFERED_FOR_A_ROW, "pick_base_branch"},
    {CATEGORY(DEFAULT_BRANCH_UNRESOLVED), OFFERED_FOR_A_ROW, "pick_base_branch"},
    {CATEGORY(DEFAULT_BRANCH_UNRESOLVED), OFFERED_ALWAYS, "retry_launch"},
    {CHECKOUT, OFFERED_ALWAYS, "retry_launch"},
    {GATE, OFFERED_IF_REVIEW_CAN_END, "mark_review_done"},
    {GATE, OFFERED_IF_REOPENED, "retry_launch"},
    {GENERIC, OFFERED_ALWAYS, "retry_launch"},
    {GENERIC, OFFERED_IF_STRANDED, "start_afresh"},
};

const size_t RECOVERY_ACTION_COUNT = COUNT_OF(RECOVERY_ACTIONS);

const char *failure_advice(arena_t *arena, agent_advice_t advice, const known_agent_t *agent)
{
    if (advice == ADVICE_INSTALL) {
        return arena_printf(
            arena, "Run `npm install -g %s` on the launcher's machine, then retry the launch.",
            agent->package);
    }
    return arena_printf(arena,
                        "Run `%s` as the launcher's user and sign in, or give the profile %s with "
                        "`slipway agent update`, then retry the launch.%s%s",
                        agent->sign_in_command, agent->sign_in_key, agent->sign_in_note ? " " : "",
                        text_or(agent->sign_in_note, ""));
}

static failure_site_t site_of(FailureFacts__Stage stage)
{
    switch (stage) {
    case FAILURE_FACTS__STAGE__RESOLVE:
    case FAILURE_FACTS__STAGE__FETCH:
    case FAILURE_FACTS__STAGE__CHECKOUT:
        return SITE_GIT;
    case FAILURE_FACTS__STAGE__SETUP:
        return SITE_SETUP;
    case FAILURE_FACTS__STAGE__SPAWN:
    case FAILURE_FACTS__STAGE__HANDSHAKE:
    case FAILURE_FACTS__STAGE__RESUME:
    case FAILURE_FACTS__STAGE__CONFIGURE:
    case FAILURE_FACTS__STAGE__PROMPT:
    case FAILURE_FACTS__STAGE__TURN:
        return SITE_AGENT;
    case FAILURE_FACTS__STAGE__GITHUB:
        return SITE_GITHUB;
    default:
        return SITE_ANY;
    }
}

static const failure_cause_t *find_row(FailureFacts__Cause cause, failure_site_t site)
{
    for (size_t i = 0; i < FAILURE_CAUSE_COUNT; i++) {
        const failure_cause_t *row = &FAILURE_CAUSES[i];
        if (row->cause == cause && (row->site == site || row->site == SITE_ANY)) {
            return row;
        }
    }
    return NULL;
}

const failure_cause_t *failure_cause_find(FailureFacts__Cause cause, FailureFacts__Stage stage)
{
    failure_site_t site = site_of(stage);
    const failure_cause_t *row = find_row(cause, site);
    return row ? row : find_row(CAUSE(UNKNOWN), site);
}

bool failure_cause_shared(const failure_cause_t *cause)
{
    return cause->shared || cause->category != GENERIC;
}
