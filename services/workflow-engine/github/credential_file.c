#include "services/workflow-engine/github/credential_file.h"

#include "common/api/git_names.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/secret_file.h"
#include "common/base/text.h"

#include <string.h>
#include <unistd.h>

enum {
    COMPLAINT_INTERVAL_MS = 1000
};

static const char KEY_START[] = "-----BEGIN ";
static const char KEY_END[] = "PRIVATE KEY-----";

/* Gives what stands around the key. */
static const char *take_key(arena_t *arena, const char *text, Credential *credential)
{
    const char *start = strstr(text, KEY_START);
    const char *last_line = start ? strstr(start, "\n-----END ") : NULL;
    const char *end = last_line ? strstr(last_line, KEY_END) : NULL;
    if (!end) {
        return text;
    }
    end += strlen(KEY_END);
    credential->ssh_key = arena_printf(arena, "%.*s\n", (int)(end - start), start);
    return text_trim(arena, arena_printf(arena, "%.*s%s", (int)(start - text), text, end));
}

/* Gives the reason why the text is no credential, or NULL. */
static const char *parse(arena_t *arena, const char *text, Credential *credential)
{
    const char *line = take_key(arena, text, credential);
    if (text_has_control(line)) {
        return "it must hold one line with a token or USER:PASSWORD, an SSH private key, or both";
    }
    const char *colon = strchr(line, ':');
    credential->user = colon ? arena_copy(arena, line, (size_t)(colon - line)) : "";
    credential->token = colon ? colon + 1 : line;
    return text_empty(credential->token) && text_empty(credential->ssh_key) ? "it is empty" : NULL;
}

static Credential *faulty(arena_t *arena, const char *name, FailureFacts__Cause fault,
                          const char *reason)
{
    static int64_t quiet_until_ms;
    if (clock_monotonic_ms() >= quiet_until_ms) {
        quiet_until_ms = clock_monotonic_ms() + COMPLAINT_INTERVAL_MS;
        log_warning("cannot use credential \"%s\": %s", name, reason);
    }
    Credential *credential = PROTO_NEW(arena, credential);
    credential->name = name;
    credential->fault = fault;
    return credential;
}

Credential *credential_read(arena_t *arena, const settings_t *settings, const char *name)
{
    const char *folder = settings->credentials_dir;
    if (text_empty(folder)) {
        return faulty(arena, name, FAILURE_FACTS__CAUSE__CREDENTIAL_MISSING,
                      "SLIPWAY_CREDENTIALS_DIR is not set");
    }
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    if (git_credential_name_fault(name) || access(path, F_OK) != 0) {
        return faulty(arena, name, FAILURE_FACTS__CAUSE__CREDENTIAL_MISSING,
                      arena_printf(arena, "no such file can be seen in \"%s\"", folder));
    }
    Credential *credential = PROTO_NEW(arena, credential);
    credential->name = name;
    const char *reason = NULL;
    const char *text = secret_file_read(arena, path, &reason);
    reason = text ? parse(arena, text, credential) : reason;
    if (reason) {
        return faulty(arena, name, FAILURE_FACTS__CAUSE__CREDENTIAL_UNUSABLE, reason);
    }
    if (!text_empty(credential->ssh_key)) {
        path = arena_printf(arena, "%s/" GIT_KNOWN_HOSTS, folder);
        credential->known_hosts = text_or(secret_file_read(arena, path, &reason), "");
    }
    return credential;
}
