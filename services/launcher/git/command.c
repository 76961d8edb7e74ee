#include "services/launcher/git/command.h"

#include "common/base/text.h"
#include "services/launcher/git/diagnosis.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Counted apart, so that slow remotes never hold up work on the disk. */
enum {
    MAX_LOCAL_COMMANDS = 8,
    MAX_REMOTE_COMMANDS = 16
};

static const char *const FIXED_SETTINGS[] = {
    "core.hooksPath=/dev/null",      "core.fsmonitor=false",
    "core.filesRefLockTimeout=5000", "core.packedRefsTimeout=10000",
    "core.safecrlf=false",           "submodule.recurse=false",
    "maintenance.auto=false",        "gc.auto=0",
};

/* ssh cannot prompt either: a child has no terminal, and the askpass program is turned off. That
 * leaves GIT_SSH_COMMAND and core.sshCommand to the user. */
static const char *const FIXED_VARIABLES[] = {
    "LC_ALL=C",
    "GIT_TERMINAL_PROMPT=0",
    "GIT_ASKPASS=",
    "SSH_ASKPASS_REQUIRE=never",
    "GCM_INTERACTIVE=never",
    "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file",
    "GIT_HTTP_LOW_SPEED_LIMIT=1",
    "GIT_HTTP_LOW_SPEED_TIME=60",
    NULL,
};

/* The other GIT_ variables would point git at a repository, or change what it prints. */
static const char *const INHERITED_GIT_PREFIXES[] = {
    "GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_LFS_", "GIT_EXEC_PATH=", "GIT_CONFIG_",
};

typedef struct {
    const char **items;
    size_t count;
} words_t;

static void add_words(arena_t *arena, words_t *words, const char *const *more)
{
    for (; *more; more++) {
        ARENA_PUSH(arena, words->items, words->count, *more);
    }
}

static const char *const *finish_words(arena_t *arena, words_t *words)
{
    ARENA_PUSH(arena, words->items, words->count, NULL);
    return words->items;
}

/* The first value of a name wins. */
static void add_variable(arena_t *arena, words_t *variables, const char *variable)
{
    size_t name_size = strcspn(variable, "=") + 1;
    for (size_t i = 0; i < variables->count; i++) {
        if (strncmp(variables->items[i], variable, name_size) == 0) {
            return;
        }
    }
    ARENA_PUSH(arena, variables->items, variables->count, variable);
}

static void add_path(arena_t *arena, words_t *variables, const char *name, const char *path)
{
    if (path) {
        add_variable(arena, variables, arena_printf(arena, "%s=%s", name, path));
    }
}

static bool is_inherited(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(INHERITED_GIT_PREFIXES); i++) {
        if (text_starts_with(variable, INHERITED_GIT_PREFIXES[i])) {
            return true;
        }
    }
    return !text_starts_with(variable, "GIT_") && !text_starts_with(variable, "SLIPWAY_");
}

/* Credential helpers may need any of the launcher's variables, so there is no allow-list here. */
static const char *const *environment_of(arena_t *arena, const place_t *place)
{
    words_t variables = {0};
    if (place->variables) {
        add_words(arena, &variables, place->variables);
    }
    add_path(arena, &variables, "GIT_DIR", place->git_dir);
    add_path(arena, &variables, "GIT_WORK_TREE", place->has_files ? place->folder : NULL);
    add_path(arena, &variables, "GIT_INDEX_FILE", place->index);
    for (const char *const *fixed = FIXED_VARIABLES; *fixed; fixed++) {
        add_variable(arena, &variables, *fixed);
    }
    for (char **own = environ; *own; own++) {
        if (is_inherited(*own)) {
            add_variable(arena, &variables, *own);
        }
    }
    return finish_words(arena, &variables);
}

/* A file in memory, which unlike a pipe takes any amount without waiting for the reader. */
static int open_input(job_t *job, const place_t *place)
{
    if (!place->input) {
        return -1;
    }
    int input = memfd_create("input", MFD_CLOEXEC);
    /* ssh refuses a key that others could read. */
    if (input < 0 || fchmod(input, S_IRUSR | S_IWUSR) != 0 ||
        pwrite(input, place->input, place->input_size, 0) < (ssize_t)place->input_size) {
        job_fail_on_disk(job, "a command's input");
    }
    return input;
}

static outcome_t run(job_t *job, const place_t *place, const char *const *arguments)
{
    yard_t *yard = job->yard;
    gate_t *gate = place->remote ? &yard->remote_commands : &yard->local_commands;
    gate_enter(gate, place->remote ? MAX_REMOTE_COMMANDS : MAX_LOCAL_COMMANDS, job->fiber);
    child_spec_t spec = {
        .arguments = arguments,
        .environment = environment_of(job->arena, place),
        .folder = place->folder,
        .input = open_input(job, place),
        .output = place->output ? *place->output : -1,
        .output_limit = place->output_limit,
        .timeout_s = place->timeout_s ? place->timeout_s : yard->service->settings.git_timeout_s,
    };
    outcome_t outcome = child_run(job, &spec);
    if (spec.input >= 0) {
        close(spec.input);
    }
    gate_leave(gate);
    return outcome;
}

outcome_t git_run(job_t *job, const place_t *place, const char *const *arguments)
{
    words_t words = {0};
    if (place->wrapper) {
        add_words(job->arena, &words, place->wrapper);
    }
    add_words(job->arena, &words, WORDS("git", "--no-optional-locks"));
    for (size_t i = 0; i < COUNT_OF(FIXED_SETTINGS); i++) {
        add_words(job->arena, &words, WORDS("-c", FIXED_SETTINGS[i]));
    }
    add_words(job->arena, &words, arguments);
    return run(job, place, finish_words(job->arena, &words));
}

outcome_t tool_run(job_t *job, const char *const *arguments)
{
    return run(job, &(place_t){.folder = "/"}, arguments);
}

static const char *chomped_output(const outcome_t *outcome)
{
    if (outcome->output_size && outcome->output[outcome->output_size - 1] == '\n') {
        outcome->output[outcome->output_size - 1] = '\0';
    }
    return outcome->succeeded ? outcome->output : NULL;
}

const char *git_require(job_t *job, const place_t *place, const char *const *arguments)
{
    outcome_t outcome = git_run(job, place, arguments);
    if (!outcome.succeeded) {
        command_fail(job, &outcome);
    }
    return chomped_output(&outcome);
}

const char *git_ask(job_t *job, const place_t *place, const char *const *arguments)
{
    outcome_t outcome = git_run(job, place, arguments);
    if (!outcome.succeeded && (!outcome.end.exit_code || outcome.timed_out_s)) {
        command_fail(job, &outcome);
    }
    return chomped_output(&outcome);
}

entries_t command_entries(job_t *job, outcome_t outcome)
{
    entries_t entries = {0};
    if (!outcome.succeeded) {
        command_fail(job, &outcome);
        return entries;
    }
    for (size_t at = 0; at < outcome.output_size; at += strlen(outcome.output + at) + 1) {
        ARENA_PUSH(job->arena, entries.items, entries.count, outcome.output + at);
    }
    return entries;
}

bool command_fail(job_t *job, const outcome_t *outcome)
{
    int error = outcome->end.start_error;
    FailureFacts__Cause cause = error ? diagnose_errno(error) : diagnose_git(outcome->messages);
    if (outcome->credential_name && diagnose_sign_in(outcome->messages)) {
        return command_fail_as(job, outcome, diagnose_sign_in(outcome->messages),
                               outcome->credential_name);
    }
    return command_fail_as(job, outcome, cause, NULL);
}

bool command_fail_as(job_t *job, const outcome_t *outcome, FailureFacts__Cause cause,
                     const char *ref)
{
    if (!job_ok(job)) {
        return false;
    }
    const char *messages = outcome->messages;
    if (outcome->end.start_error) {
        messages = arena_printf(job->arena, "could not start a command (is git installed?): %s",
                                strerror(outcome->end.start_error));
    } else if (outcome->overflowed) {
        messages = "a command printed more than the launcher holds";
    }
    job_fail(job, outcome->timed_out_s ? FAILURE_FACTS__CAUSE__TIMEOUT : cause, ref, messages);
    if (outcome->timed_out_s) {
        job->failure->timeout_s = (int32_t)outcome->timed_out_s;
    } else {
        job->failure->exit_code = outcome->end.exit_code;
        job->failure->signal_number = outcome->end.signal_number;
    }
    return false;
}
