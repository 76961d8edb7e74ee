#include "common/bus/port.h"

#include "common/base/host_port.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/bus/peer.h"
#include "common/bus/zap.h"

struct port {
    zap_t *zap;
    channel_t *channel;
    bus_t *services;
    bus_t *launchers;
    const char *address;
};

static void on_frame(void *context, const sender_t *sender, ProtobufCBinaryData frame)
{
    const port_t *port = context;
    if (text_equal(sender->user, ZAP_USER_SERVICE)) {
        listener_take_frame(port->services, sender, frame);
    } else if (port->launchers && !text_empty(sender->user)) {
        listener_take_frame(port->launchers, sender, frame);
    }
}

static host_port_t listening_address(const service_t *service)
{
    host_port_t address = {0};
    service_insist(service,
                   host_port_parse(service->arena, service->settings.bus_listen, 0, &address),
                   "bus-listen", "be HOST:PORT");
    return address;
}

static host_port_t advertised_address(const service_t *service)
{
    host_port_t address = listening_address(service);
    const char *given = service->settings.bus_advertise;
    /* A pod's IPv6 address comes without brackets. */
    if (*given != '[' && strchr(given, ':') != strrchr(given, ':')) {
        given = arena_printf(service->arena, "[%s]", given);
    }
    service_insist(service,
                   text_empty(given) ||
                       host_port_parse(service->arena, given, address.port, &address),
                   "bus-advertise", "be HOST or HOST:PORT");
    address.host = host_reachable(service->arena, address.host);
    return address;
}

void port_check_settings(const service_t *service)
{
    const settings_t *settings = &service->settings;
    service_insist(service, !text_empty(settings->bus_listen) || !text_empty(settings->bus_dir),
                   "bus-listen", "be set, or --bus-dir if all services are on one machine");
    if (!text_empty(settings->bus_listen)) {
        bus_require_secret(service);
        advertised_address(service);
    }
}

port_t *port_open(const service_t *service, bus_t *services, bus_t *launchers)
{
    const settings_t *settings = &service->settings;
    if (text_empty(settings->bus_listen)) {
        return NULL;
    }
    size_t count = 0;
    const char **places =
        host_port_resolve(service->arena, listening_address(service), false, &count);
    service_insist(service, count > 0, "bus-listen", "name a host that can be found");

    port_t *port = memory_new(sizeof *port);
    port->services = services;
    port->launchers = launchers;
    port->address = host_port_format(service->arena, advertised_address(service));
    bus_key_t service_key = keys_of_services(settings->bus_secret).own.public_key;
    port->zap = zap_new(service->loop, &service_key, launchers != NULL);
    key_pair_t keys = keys_of_listeners(settings->bus_secret);
    port->channel =
        channel_bind(service->loop, arena_printf(service->arena, "tcp://%s", places[0]), &keys,
                     (channel_handlers_t){.on_frame = on_frame, .context = port});
    if (!port->channel) {
        exit(EXIT_FAILURE);
    }
    log_info("the bus listens on %s, and others dial %s", places[0], port->address);
    return port;
}

void port_close(port_t **port)
{
    if (*port) {
        channel_destroy(&(*port)->channel);
        zap_destroy(&(*port)->zap);
        free(*port);
        *port = NULL;
    }
}

const char *port_address(const port_t *port)
{
    return port ? port->address : "";
}
