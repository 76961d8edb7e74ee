#include "services/workflow-engine/github/addresses.h"

#include "common/base/text.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

typedef struct {
    char *whole; /* NULL if it is no address that we would use */
    const char *origin;
    bool has_suffix; /* a query or a fragment */
} address_t;

static char *part_of(arena_t *arena, CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    if (curl_url_get(url, which, &part, flags) != CURLUE_OK) {
        return NULL;
    }
    char *copy = arena_text(arena, part);
    curl_free(part);
    return copy;
}

/* libcurl's own parser, so that we never disagree with it about the host. */
static address_t parse(arena_t *arena, const char *text, const char *reference)
{
    address_t address = {0};
    CURLU *url = curl_url();
    bool parsed = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
                  (!reference || curl_url_set(url, CURLUPART_URL, reference, 0) == CURLUE_OK);
    const char *scheme = part_of(arena, url, CURLUPART_SCHEME, 0);
    if (parsed && (text_equal(scheme, "http") || text_equal(scheme, "https")) &&
        !part_of(arena, url, CURLUPART_USER, 0) && !part_of(arena, url, CURLUPART_PASSWORD, 0)) {
        address.whole = part_of(arena, url, CURLUPART_URL, 0);
        address.origin =
            arena_printf(arena, "%s://%s:%s", scheme, part_of(arena, url, CURLUPART_HOST, 0),
                         part_of(arena, url, CURLUPART_PORT, CURLU_DEFAULT_PORT));
        address.has_suffix = strpbrk(text, "?#") != NULL;
    }
    curl_url_cleanup(url);
    return address;
}

const char *address_of_api(arena_t *arena, const char *setting)
{
    address_t address = parse(arena, text_trim(arena, setting), NULL);
    if (!address.whole || address.has_suffix) {
        return NULL;
    }
    while (text_ends_with(address.whole, "/")) {
        address.whole[strlen(address.whole) - 1] = '\0';
    }
    return address.whole;
}

const char *address_resolve(arena_t *arena, const char *current, const char *reference)
{
    const char *target = text_empty(reference) ? NULL : parse(arena, current, reference).whole;
    bool steps_down = text_starts_with(current, "https:") && !text_starts_with(target, "https:");
    return steps_down ? NULL : target;
}

bool address_same_origin(arena_t *arena, const char *left, const char *right)
{
    const char *one = parse(arena, left, NULL).origin;
    const char *other = parse(arena, right, NULL).origin;
    return one && other && strcasecmp(one, other) == 0;
}

const char *address_of_next_page(arena_t *arena, const char *link)
{
    for (const char *start = strchr(link, '<'); start;) {
        const char *end = strchr(start, '>');
        if (!end) {
            break;
        }
        const char *parameters = arena_copy(arena, end, strcspn(end, "<"));
        if (strstr(parameters, "rel=\"next\"") || strstr(parameters, "rel=next")) {
            return arena_copy(arena, start + 1, (size_t)(end - start - 1));
        }
        start = strchr(end, '<');
    }
    return NULL;
}

const char *address_escape(arena_t *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_text(arena, text_or(escaped, ""));
    curl_free(escaped);
    return copy;
}

/* Without a port, and without the label that GitHub puts before its API and its second SSH door. */
static const char *site_of(const char *host, const char *label, size_t *size)
{
    host += strncasecmp(host, label, strlen(label)) == 0 ? strlen(label) : 0;
    *size = strcspn(host, host[0] == '[' ? "]" : ":/");
    return host;
}

bool address_is_api_of(const char *api_url, const char *git_host)
{
    size_t api_size = 0;
    size_t git_size = 0;
    const char *api = site_of(strstr(api_url, "://") + strlen("://"), "api.", &api_size);
    const char *git = site_of(git_host, "ssh.", &git_size);
    return api_size == git_size && strncasecmp(api, git, api_size) == 0;
}
