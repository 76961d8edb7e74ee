#include "services/gateway/mcp/origin.h"

#include "common/base/host_port.h"
#include "common/base/text.h"

#include <string.h>
#include <strings.h>

static const char *without_port(arena_t *arena, const char *authority)
{
    const char *colon = strrchr(authority, ':');
    bool has_port = colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    return has_port ? arena_copy(arena, authority, (size_t)(colon - authority)) : authority;
}

static bool is_listed(const char *name, const char *list)
{
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t size = strcspn(list, ", ");
        if (strlen(name) == size && strncasecmp(name, list, size) == 0) {
            return true;
        }
        list += size;
    }
    return false;
}

Problem *origin_check(arena_t *arena, const settings_t *settings, const char *host,
                      const char *origin)
{
    const char *name = without_port(arena, host);
    bool trusted = host_is_loopback(name) || is_listed(name, settings->allowed_hosts);
    if (!trusted && host_is_loopback(without_port(arena, settings->listen))) {
        return problem_with_hint(
            problem_new(arena, 403, "foreign_host", "this gateway is not known by that host name"),
            "Behind a proxy, give the name in --allowed-hosts.");
    }
    const char *scheme_end = strstr(origin, "://");
    bool is_own = scheme_end && strcasecmp(scheme_end + strlen("://"), host) == 0;
    if (!text_empty(origin) && !(trusted && is_own)) {
        return problem_new(arena, 403, "foreign_origin", "pages of that origin may not call MCP");
    }
    return NULL;
}
