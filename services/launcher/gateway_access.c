#include "services/launcher/gateway_access.h"

#include "common/base/log.h"
#include "common/base/text.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *gateway_access_find_cli(arena_t *arena)
{
    char own_path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) <= 0) {
        return "slipway";
    }
    return arena_printf(arena, "%s/slipway", dirname(own_path));
}

static bool has_http_proxy(const environment_t *environment)
{
    static const char *const NAMES[] = {"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY",
                                        "all_proxy", "http_proxy", "https_proxy"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (!text_empty(environment_get(environment, NAMES[i]))) {
            return true;
        }
    }
    return false;
}

static void exempt_from_proxy(arena_t *arena, environment_t *environment, const char *authority)
{
    bool bracketed = *authority == '[';
    const char *host = arena_copy(arena, authority + bracketed,
                                  strcspn(authority + bracketed, bracketed ? "]" : ":/"));
    const char *upper = text_or(environment_get(environment, "NO_PROXY"), "");
    const char *lower = text_or(environment_get(environment, "no_proxy"), "");
    const char *const lists[][2] = {{"NO_PROXY", text_or(upper, lower)},
                                    {"no_proxy", text_or(lower, upper)}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *list = lists[i][1];
        /* A star means every host only while it stands alone. */
        if (!text_equal(list, "*")) {
            environment_set(arena, environment, lists[i][0],
                            text_empty(list) ? host : arena_printf(arena, "%s,%s", list, host));
        }
    }
}

void gateway_access_prepare(arena_t *arena, settings_t *settings, environment_t *environment)
{
    char *url = arena_text(arena, text_trim(arena, settings->gateway_url));
    while (text_ends_with(url, "/")) {
        url[strlen(url) - 1] = '\0';
    }
    settings->gateway_url = url;
    bool is_plain = text_starts_with(url, "http://");
    if (!is_plain && !text_starts_with(url, "https://")) {
        log_error("--gateway-url must begin with http:// or https://");
        exit(EXIT_FAILURE);
    }
    environment_set(arena, environment, "SLIPWAY_URL", url);
    if (is_plain && has_http_proxy(environment)) {
        exempt_from_proxy(arena, environment, url + strlen("http://"));
    }
}
