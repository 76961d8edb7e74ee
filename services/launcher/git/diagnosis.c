#include "services/launcher/git/diagnosis.h"

#include "common/base/text.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *phrase;
    FailureFacts__Cause cause;
} sign_t;

/* The first that matches wins, so the particular stands before the general. */
static const sign_t SIGNS[] = {
    {"No space left on device", FAILURE_FACTS__CAUSE__DISK_FULL},
    {"Disk quota exceeded", FAILURE_FACTS__CAUSE__DISK_FULL},
    {"couldn't find remote ref", FAILURE_FACTS__CAUSE__REF_NOT_FOUND},
    {"could not read Username", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"could not read Password", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"unable to get password from user", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"Too many authentication failures", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"Authentication failed", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"Permission denied (", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"Host key verification failed", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"returned error: 401", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
    {"returned error: 403", FAILURE_FACTS__CAUSE__PERMISSION_DENIED},
    {"ERROR: Permission to ", FAILURE_FACTS__CAUSE__PERMISSION_DENIED},
    {"dubious ownership", FAILURE_FACTS__CAUSE__PERMISSION_DENIED},
    {"returned error: 429", FAILURE_FACTS__CAUSE__RATE_LIMITED},
    {"Operation too slow", FAILURE_FACTS__CAUSE__TIMEOUT},
    {"returned error: 404", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"/' not found", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"Repository not found", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"repository not exported", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"does not appear to be a git repository", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"is this a git repository?", FAILURE_FACTS__CAUSE__REPOSITORY_NOT_FOUND},
    {"unable to access 'http", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"unable to connect to", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"unable to look up", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"ssh: connect to host", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"timed out during banner exchange", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"Could not resolve host", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"Connection closed by", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"Connection reset by", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"RPC failed", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"early EOF", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
    {"remote end hung up", FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
};

/* What follows the phrase, or NULL. Lines that the server wrote do not count. */
static const char *after_phrase(const char *messages, const char *phrase)
{
    size_t phrase_size = strlen(phrase);
    for (const char *line = messages; *line;) {
        size_t size = strcspn(line, "\n");
        const char *found = memmem(line, size, phrase, phrase_size);
        if (found && !text_starts_with(line, "remote:")) {
            return found + phrase_size;
        }
        line += size + (line[size] == '\n');
    }
    return NULL;
}

FailureFacts__Cause diagnose_git(const char *messages)
{
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (after_phrase(messages, SIGNS[i].phrase)) {
            return SIGNS[i].cause;
        }
    }
    return FAILURE_FACTS__CAUSE__GIT_FAILED;
}

FailureFacts__Cause diagnose_sign_in(const char *messages)
{
    if (after_phrase(messages, "Host key verification failed")) {
        return FAILURE_FACTS__CAUSE__HOST_KEY_UNKNOWN;
    }
    FailureFacts__Cause cause = diagnose_git(messages);
    bool refused = cause == FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED ||
                   cause == FAILURE_FACTS__CAUSE__PERMISSION_DENIED;
    return refused ? FAILURE_FACTS__CAUSE__CREDENTIAL_REFUSED : FAILURE_FACTS__CAUSE__UNKNOWN;
}

FailureFacts__Cause diagnose_errno(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return FAILURE_FACTS__CAUSE__DISK_FULL;
    case EAGAIN:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED;
    default:
        return FAILURE_FACTS__CAUSE__GIT_FAILED;
    }
}

const char *diagnose_submodule(arena_t *arena, const char *messages, const char *folder)
{
    const char *path = after_phrase(messages, "submodule path '");
    if (!path) {
        return "";
    }
    if (text_starts_with(path, folder) && path[strlen(folder)] == '/') {
        path += strlen(folder) + 1;
    }
    /* No local path may reach a failure. */
    return *path == '/' ? "" : arena_copy(arena, path, strcspn(path, "'\n"));
}
