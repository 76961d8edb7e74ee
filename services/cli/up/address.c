#include "services/cli/up/address.h"

#include "common/base/clock.h"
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

Problem *address_parse(arena_t *arena, const char *listen, int count, address_t *address)
{
    const char *colon = strrchr(listen, ':');
    int highest = MAX_PORT - count + 1;
    int64_t port = 0;
    if (!colon || colon == listen || !text_to_integer(colon + 1, &port) || port < 1 ||
        port > highest) {
        return problem_invalid(arena, "listen",
                               "--listen must be HOST:PORT with a port from 1 to %d, not \"%s\"",
                               highest, listen);
    }
    size_t size = (size_t)(colon - listen);
    bool bracketed = listen[0] == '[' && colon[-1] == ']';
    *address = (address_t){
        .host =
            bracketed ? arena_copy(arena, listen + 1, size - 2) : arena_copy(arena, listen, size),
        .first_port = (int)port,
        .count = count,
    };
    return NULL;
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
        return problem_invalid(arena, "listen", "could not find host \"%s\" of --listen: %s",
                               address->host, gai_strerror(error));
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
    return problem_with_hint(system_problem(arena, "could not listen on %s", listen),
                             "Choose another address with --listen HOST:PORT.");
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
    return arena_printf(arena, strchr(address->host, ':') ? "[%s]:%d" : "%s:%d", address->host,
                        address->first_port + replica);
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
