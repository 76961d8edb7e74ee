#include "services/cli/up/address.h"

#include "common/base/clock.h"
#include "common/base/host_port.h"
#include "common/base/text.h"
#include "services/cli/up/files.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_PORT = 65535,
    RETRY_MS = 10
};

static Problem *parse(arena_t *arena, const char *flag, const char *listen, int count,
                      address_t *address)
{
    int highest = MAX_PORT - count + 1;
    host_port_t first;
    if (!host_port_parse(arena, listen, 0, &first) || first.port > highest) {
        return problem_invalid(arena, flag,
                               "--%s must be HOST:PORT with a port from 1 to %d, not \"%s\"", flag,
                               highest, listen);
    }
    *address =
        (address_t){.host = first.host, .first_port = first.port, .count = count, .flag = flag};
    return NULL;
}

Problem *address_parse(arena_t *arena, const char *listen, int count, address_t *address)
{
    return parse(arena, "listen", listen, count, address);
}

Problem *address_parse_bus(arena_t *arena, const settings_t *settings, address_t *bus,
                           address_t *advertised)
{
    if (text_empty(settings->bus_listen)) {
        return text_empty(settings->bus_advertise)
                   ? NULL
                   : problem_invalid(arena, "bus-advertise", "--bus-advertise needs --bus-listen");
    }
    int count = (int)settings->replicas;
    Problem *problem = parse(arena, "bus-listen", settings->bus_listen, count, bus);
    *advertised = *bus;
    if (problem || text_empty(settings->bus_advertise)) {
        return problem;
    }
    host_port_t given;
    if (!host_port_parse(arena, settings->bus_advertise, bus->first_port, &given)) {
        return problem_invalid(arena, "bus-advertise", "--bus-advertise must be HOST or HOST:PORT");
    }
    return parse(arena, "bus-advertise", host_port_format(arena, given), count, advertised);
}

/* Returns 0 or an errno. */
static int try_to_bind(const struct addrinfo *place)
{
    int probe = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) {
        return errno;
    }
    /* Connections that linger from the previous run must not count as use. */
    int yes = 1;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    int error = bind(probe, place->ai_addr, place->ai_addrlen) == 0 ? 0 : errno;
    close(probe);
    return error;
}

static Problem *check_port(arena_t *arena, const address_t *address, int replica,
                           int64_t deadline_ms)
{
    const char *port = arena_printf(arena, "%d", address->first_port + replica);
    struct addrinfo *place = NULL;
    int error =
        getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &place);
    if (error != 0) {
        return problem_invalid(arena, address->flag, "could not find host \"%s\" of --%s: %s",
                               address->host, address->flag, gai_strerror(error));
    }
    while ((error = try_to_bind(place)) == EADDRINUSE && clock_monotonic_ms() < deadline_ms) {
        poll(NULL, 0, RETRY_MS);
    }
    freeaddrinfo(place);
    if (error == 0) {
        return NULL;
    }
    const char *listen = address_listen(arena, address, replica);
    errno = error;
    return problem_with_hint(
        system_problem(arena, "could not listen on %s", listen),
        arena_printf(arena, "Choose another address with --%s HOST:PORT.", address->flag));
}

Problem *address_check_free(arena_t *arena, const address_t *address, int patience_ms)
{
    int64_t deadline_ms = clock_monotonic_ms() + patience_ms;
    Problem *problem = NULL;
    for (int replica = 0; replica < address->count && !problem; replica++) {
        problem = check_port(arena, address, replica, deadline_ms);
    }
    return problem;
}

const char *address_listen(arena_t *arena, const address_t *address, int replica)
{
    return host_port_format(arena, (host_port_t){address->host, address->first_port + replica});
}

const char *address_url(arena_t *arena, const address_t *address, int replica)
{
    address_t reachable = *address;
    if (text_equal(address->host, "0.0.0.0")) {
        reachable.host = "127.0.0.1";
    } else if (text_equal(address->host, "::")) {
        reachable.host = "::1";
    }
    return arena_printf(arena, "http://%s", address_listen(arena, &reachable, replica));
}
