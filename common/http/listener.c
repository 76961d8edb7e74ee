#include "common/http/listener.h"

#include "common/base/host_port.h"
#include "common/base/log.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static _Noreturn void give_up(const char *address, const char *reason)
{
    log_error("cannot listen on \"%s\": %s", address, reason);
    exit(EXIT_FAILURE);
}

static struct addrinfo *resolve(const char *address)
{
    arena_t *arena = arena_new();
    host_port_t place;
    if (!host_port_parse_listener(arena, address, &place)) {
        give_up(address, "an address is HOST:PORT");
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(place.host, arena_printf(arena, "%d", place.port), &hints, &found);
    arena_destroy(&arena);
    if (failure) {
        give_up(address, gai_strerror(failure));
    }
    return found;
}

static int listen_on(const struct addrinfo *place)
{
    int descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int on = 1;
    if (descriptor >= 0 && (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
                            bind(descriptor, place->ai_addr, place->ai_addrlen) != 0 ||
                            listen(descriptor, SOMAXCONN) != 0)) {
        int failure = errno;
        close(descriptor);
        errno = failure;
        return -1;
    }
    return descriptor;
}

int listener_open(const char *address)
{
    struct addrinfo *places = resolve(address);
    int descriptor = -1;
    for (const struct addrinfo *place = places; place && descriptor < 0; place = place->ai_next) {
        descriptor = listen_on(place);
    }
    if (descriptor < 0) {
        give_up(address, strerror(errno));
    }
    freeaddrinfo(places);
    return descriptor;
}

int listener_port(int descriptor)
{
    /* The port is in the same place for IPv4. */
    struct sockaddr_in6 address = {0};
    socklen_t size = sizeof address;
    getsockname(descriptor, (struct sockaddr *)&address, &size);
    return ntohs(address.sin6_port);
}
