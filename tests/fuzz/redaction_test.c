/* No secret survives, whatever is printed around it. The input's first byte picks a way to print
 * one, and the rest is the text before it, a "|", and the text after it. */
#include "common/base/text.h"
#include "common/failure/redact.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "Zq7Xw9Kp2Vm4Rt6Yh8Jn3Bc5Df1Gs0La"
#define MARK "[redacted]"

enum {
    TELLING_BYTES = 5 /* so much of the secret is a leak */
};

static const char *const FORMS[] = {
    "https://user:" SECRET "@host.example/a.git",
    "https://" SECRET "@host.example/a.git",
    "user:" SECRET "@host.example:a.git",
    "https://host.example/?a=1&sig=" SECRET "&b=2",
    "Authorization: Basic " SECRET,
    "Bearer " SECRET,
    "API_KEY=" SECRET,
    "password: " SECRET,
    "password = 'a " SECRET "'",
    "{\"token\": \"a " SECRET "\"}",
    "{\\\"token\\\":\\\"" SECRET "\\\"}",
    "--access-token " SECRET,
    "ghp_" SECRET,
    "sk-" SECRET,
    "slipway_" SECRET,
    "eyJhbGciOiJIUzI1NiJ9." SECRET ".c2ln",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n" SECRET "\n-----END OPENSSH PRIVATE KEY-----",
    "\n" SECRET SECRET "\n",
};

static bool tells_secret(const char *text)
{
    for (const char *part = SECRET; strlen(part) >= TELLING_BYTES; part++) {
        if (memmem(text, strlen(text), part, TELLING_BYTES)) {
            return true;
        }
    }
    return false;
}

static void check_recognised(arena_t *arena, const char *before, const char *form,
                             const char *after)
{
    const char *text = arena_printf(arena, "%s %s %s", before, form, after);
    const char *redacted = redact(arena, text, NULL, 0);
    bool leaks = tells_secret(redacted) && !tells_secret(before) && !tells_secret(after);
    expect_same_text(leaks ? redacted : "", "");
    assert(is_valid_text(redacted) || !is_valid_text(text));
}

/* Any text may be a value of a profile's environment, and may touch what surrounds it. */
static void check_known(arena_t *arena, const char *before, const char *secret)
{
    secret = arena_copy(arena, secret, strcspn(secret, "\r\n"));
    if (strlen(secret) < REDACT_MIN_SECRET_BYTES) {
        return;
    }
    const char *redacted = redact(arena, arena_printf(arena, "%s%s", before, secret), &secret, 1);
    expect_same_text(text_ends_with(redacted, MARK) ? "" : redacted, "");
    redacted = redact(arena, arena_printf(arena, "%s%s", secret, before), &secret, 1);
    expect_same_text(text_starts_with(redacted, MARK) ? "" : redacted, "");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0) {
        return 0;
    }
    arena_t *arena = arena_new();
    char *after = arena_copy(arena, bytes + 1, size - 1);
    const char *before = strsep(&after, "|");
    check_recognised(arena, before, FORMS[(uint8_t)(bytes[0] - 'a') % COUNT_OF(FORMS)],
                     text_or(after, ""));
    check_known(arena, before, text_or(after, ""));
    arena_destroy(&arena);
    return 0;
}
