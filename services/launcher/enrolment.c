#include "services/launcher/enrolment.h"

#include "common/base/host_port.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/bus/join_token.h"
#include "services/launcher/identity.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* It has one line: the launcher's secret key, a space and the engines' public key. */
#define KEY_FILE "key"

static void read_seeds(const service_t *service, bus_remote_t *remote)
{
    arena_t *arena = service->arena;
    char *rest = arena_text(arena, service->settings.engines);
    for (const char *seed; (seed = strtok_r(rest, ", ", &rest));) {
        service_insist(service, host_port_parse(arena, seed, 0, &(host_port_t){0}), "engines",
                       "be HOST:PORT, with commas between several");
        ARENA_PUSH(arena, remote->seeds, remote->seed_count, seed);
    }
    service_insist(service, remote->seed_count > 0, "engines",
                   "name an engine as HOST:PORT; `slipway launcher invite` prints the command");
}

/* False if there is no file. */
static bool read_keys(arena_t *arena, const char *folder, bus_credentials_t *credentials)
{
    const char *path = arena_printf(arena, "%s/" KEY_FILE, folder);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT) {
        return false;
    }
    char own[KEY_TEXT_SIZE] = "";
    char engines[KEY_TEXT_SIZE] = "";
    if (!file || fscanf(file, "%64s %64s", own, engines) != 2 ||
        !key_parse(own, &credentials->own.secret_key) ||
        !key_parse(engines, &credentials->listener)) {
        log_error("cannot read the launcher's key in \"%s\"; restore the file, or delete it and "
                  "use a token from `slipway launcher invite --for LAUNCHER`",
                  path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return true;
}

static void write_keys(arena_t *arena, const char *folder, const bus_credentials_t *credentials)
{
    const char *line =
        arena_printf(arena, "%s %s\n", key_format(arena, &credentials->own.secret_key),
                     key_format(arena, &credentials->listener));
    if (!identity_store(folder, KEY_FILE, line)) {
        exit(EXIT_FAILURE);
    }
}

bus_remote_t enrolment_prepare(const service_t *service, const char *folder)
{
    arena_t *arena = service->arena;
    const settings_t *settings = &service->settings;
    bus_remote_t remote = {0};
    if (!text_empty(settings->bus_dir)) {
        service_insist(service, text_empty(settings->engines), "engines",
                       "not be given together with --bus-dir");
        return remote;
    }
    read_seeds(service, &remote);
    bus_credentials_t *credentials = &remote.credentials;
    bool has_keys = read_keys(arena, folder, credentials);
    if (!has_keys) {
        service_insist(service, !text_empty(settings->join_token), "join-token", "be set");
        randombytes_buf(credentials->own.secret_key.bytes, KEY_BYTES);
    }
    credentials->own = key_pair_of(&credentials->own.secret_key);
    if (text_empty(settings->join_token)) {
        return remote;
    }
    join_claims_t claims;
    service_insist(service, join_token_read(arena, settings->join_token, &claims), "join-token",
                   "be a whole token from `slipway launcher invite` or `slipway secrets`");
    /* After the bus secret has changed, a new token brings the engines' new key. */
    if (memcmp(credentials->listener.bytes, claims.engine_key.bytes, KEY_BYTES) != 0) {
        credentials->listener = claims.engine_key;
        write_keys(arena, folder, credentials);
    }
    remote.join_token = settings->join_token;
    return remote;
}
