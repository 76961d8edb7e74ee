#include "common/base/checks.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/text.h"

#include <string.h>

Problem *check_fault(arena_t *arena, const char *field, const char *fault)
{
    return fault ? problem_invalid(arena, field, "%s %s", field, fault) : NULL;
}

Problem *check_text(arena_t *arena, const char *field, const char *text, size_t max_bytes)
{
    size_t size = strlen(text);
    if (size > max_bytes) {
        return problem_invalid(arena, field, "%s must be at most %zu bytes long", field, max_bytes);
    }
    if (text_valid_prefix(text, size) != size) {
        return check_fault(arena, field, "must be valid UTF-8");
    }
    return NULL;
}

Problem *check_line(arena_t *arena, const char *field, const char *text, size_t max_bytes)
{
    if (text_has_control(text)) {
        return check_fault(arena, field, "must not contain control characters");
    }
    return check_text(arena, field, text, max_bytes);
}

Problem *check_name(arena_t *arena, const char *field, const char *name)
{
    if (text_blank(name)) {
        return check_fault(arena, field, "must not be blank");
    }
    if (id_valid(name)) {
        return check_fault(arena, field, "must not be a UUID, which would be taken for an id");
    }
    /* A name may stand in a URL's path, from which clients remove these. */
    if (text_equal(name, ".") || text_equal(name, "..")) {
        return check_fault(arena, field, "must not be \".\" or \"..\"");
    }
    return check_line(arena, field, name, MAX_NAME_BYTES);
}

Problem *check_range(arena_t *arena, const char *field, int value, int least, int most)
{
    if (value < least || value > most) {
        return problem_invalid(arena, field, "%s must be from %d to %d, not %d", field, least, most,
                               value);
    }
    return NULL;
}

Problem *first_problem(Problem *const *problems, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (problems[i]) {
            return problems[i];
        }
    }
    return NULL;
}

Problem *check_one_match(arena_t *arena, const char *field, const char *kind, const char *reference,
                         size_t count)
{
    if (count <= 1) {
        return count ? NULL : problem_not_found(arena, field, kind, reference);
    }
    Problem *problem = problem_new(arena, 409, "ambiguous_name", "more than one %s is named \"%s\"",
                                   kind, reference);
    problem->field = field;
    return problem_with_hint(problem, "Give its id instead.");
}

static const char *url_fault(const char *url)
{
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://")) {
        return "must start with http:// or https://";
    }
    if (strpbrk(url, " \\")) {
        return "must not contain a space or a backslash";
    }
    const char *host = strstr(url, "//") + strlen("//");
    size_t host_size = strcspn(host, "/?#");
    if (host_size == 0) {
        return "must name a host";
    }
    return memchr(host, '@', host_size) ? "must not hold a user name or password" : NULL;
}

Problem *check_http_url(arena_t *arena, const char *field, const char *url)
{
    return FIRST_PROBLEM(check_line(arena, field, url, MAX_URL_BYTES),
                         check_fault(arena, field, url_fault(url)));
}
