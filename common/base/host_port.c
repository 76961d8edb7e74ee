#include "common/base/host_port.h"

#include "common/base/text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
    MAX_HOST_BYTES = 253,
    MAX_ADDRESSES = 64
};

static bool parse(arena_t *arena, const char *text, int default_port, host_port_t *address)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t size = strspn(host, bracketed ? NAME_LETTERS ":%" : NAME_LETTERS);
    if (size == 0 || size > MAX_HOST_BYTES || (bracketed && host[size] != ']')) {
        return false;
    }
    const char *rest = host + size + bracketed;
    int64_t port = default_port;
    if (*rest && (*rest != ':' || !text_to_integer(rest + 1, &port))) {
        return false;
    }
    *address = (host_port_t){arena_copy(arena, host, size), (int)port};
    return port >= 0 && port <= UINT16_MAX;
}

bool host_port_parse(arena_t *arena, const char *text, int default_port, host_port_t *address)
{
    return parse(arena, text, default_port, address) && address->port > 0;
}

bool host_port_parse_listener(arena_t *arena, const char *text, host_port_t *address)
{
    return parse(arena, text, -1, address);
}

const char *host_port_format(arena_t *arena, host_port_t address)
{
    return arena_printf(arena, strchr(address.host, ':') ? "[%s]:%d" : "%s:%d", address.host,
                        address.port);
}

static const char *numeric_host(arena_t *arena, const struct sockaddr *address)
{
    char host[NI_MAXHOST] = "";
    socklen_t size =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    getnameinfo(address, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return arena_text(arena, host);
}

const char **host_port_resolve(arena_t *arena, host_port_t address, bool numeric_only,
                               size_t *count)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = numeric_only ? AI_NUMERICHOST : 0};
    struct addrinfo *places = NULL;
    const char **found = NULL;
    *count = 0;
    if (getaddrinfo(address.host, NULL, &hints, &places) != 0) {
        return NULL;
    }
    for (struct addrinfo *place = places; place && *count < MAX_ADDRESSES; place = place->ai_next) {
        host_port_t numeric = {numeric_host(arena, place->ai_addr), address.port};
        ARENA_PUSH(arena, found, *count, host_port_format(arena, numeric));
    }
    freeaddrinfo(places);
    return found;
}

static const char *default_interface(arena_t *arena)
{
    FILE *routes = fopen("/proc/net/route", "re");
    char line[256];
    const char *found = NULL;
    while (routes && !found && fgets(line, sizeof line, routes)) {
        size_t size = strcspn(line, "\t");
        if (text_starts_with(line + size, "\t00000000\t")) {
            found = arena_copy(arena, line, size);
        }
    }
    if (routes) {
        fclose(routes);
    }
    return found;
}

/* Zero for an address that other machines cannot use. */
static int merit(const struct ifaddrs *entry, bool with_ipv6, const char *preferred)
{
    const struct sockaddr *address = entry->ifa_addr;
    if (!address || !(entry->ifa_flags & IFF_UP) || (entry->ifa_flags & IFF_LOOPBACK)) {
        return 0;
    }
    if (address->sa_family == AF_INET) {
        return text_equal(entry->ifa_name, preferred) ? 3 : 2;
    }
    return with_ipv6 && address->sa_family == AF_INET6 &&
           !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

const char *host_reachable(arena_t *arena, const char *host)
{
    bool with_ipv6 = text_equal(host, "::");
    if (!with_ipv6 && !text_equal(host, "0.0.0.0")) {
        return host;
    }
    const char *best = "127.0.0.1";
    struct ifaddrs *entries = NULL;
    if (getifaddrs(&entries) != 0) {
        return best;
    }
    const char *preferred = default_interface(arena);
    int best_merit = 0;
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
        if (merit(entry, with_ipv6, preferred) > best_merit) {
            best_merit = merit(entry, with_ipv6, preferred);
            best = numeric_host(arena, entry->ifa_addr);
        }
    }
    freeifaddrs(entries);
    return best;
}

bool host_is_loopback(const char *host)
{
    uint8_t address[4] = {0};
    return (inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET) ||
           strcasecmp(host, "localhost") == 0 || text_equal(host, "[::1]");
}
