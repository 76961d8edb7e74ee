/* One table of settings gives each program its flags, SLIPWAY_* variables and --help. */
#pragma once

#include "common/base/arena.h"
#include "common/base/log.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The exit status for a mistake in a command line or a setting. */
enum {
    EXIT_USAGE = 2
};

typedef enum {
    PROGRAM_GATEWAY = 1 << 0,
    PROGRAM_ENGINE = 1 << 1,
    PROGRAM_LAUNCHER = 1 << 2,
    PROGRAM_PROJECTOR = 1 << 3,
    PROGRAM_UP = 1 << 4,
} program_t;

#define PROGRAM_SERVICES (PROGRAM_GATEWAY | PROGRAM_ENGINE | PROGRAM_LAUNCHER | PROGRAM_PROJECTOR)

/* Text that was not given is empty, never NULL. */
typedef struct {
    const char *database_url;
    const char *bus_dir;
    const char *bus_secret;
    const char *bus_listen;
    const char *bus_advertise;
    const char *engines;
    const char *join_token;
    const char *instance;
    const char *log_level;
    const char *log_format;
    const char *metrics_listen;
    const char *listen;
    const char *allowed_hosts;
    const char *operator_token;
    int64_t request_timeout_s;
    int64_t max_requests;
    const char *gateway_url;
    const char *launcher_dir;
    int64_t launcher_slots;
    const char *launcher_labels;
    int64_t lease_s;
    int64_t shutdown_grace_s;
    int64_t start_timeout_s;
    int64_t git_timeout_s;
    int64_t setup_timeout_s;
    int64_t spare_agents;
    int64_t spare_checkouts;
    int64_t spare_disk_mb;
    int64_t spare_min_free_mb;
    int64_t spare_idle_s;
    bool no_early_start;
    int64_t silence_timeout_s;
    int64_t cancel_timeout_s;
    int64_t max_automatic_starts;
    int64_t checkout_retention_s;
    int64_t archive_retention_s;
    const char *github_api_url;
    const char *github_api_version;
    const char *github_token;
    int64_t webhook_timeout_s;
    const char *webhook_retries_s;
    int64_t webhook_retention_s;
    const char *credentials_dir;
    const char *restored;
    const char *data_dir;
    int64_t replicas;
    bool demo;
    bool rebuild_summaries;
    bool unconfined;
} settings_t;

typedef enum {
    SETTING_TEXT,
    SETTING_NUMBER,
    SETTING_SWITCH
} setting_kind_t;

typedef struct {
    const char *flag; /* without its dashes */
    setting_kind_t kind;
    size_t offset;
    unsigned programs;
    const char *fallback;
    int64_t least;
    int64_t most;
    const char *help;
} setting_t;

extern const setting_t SETTINGS[];
extern const size_t SETTING_COUNT;

/* Reads defaults, then variables or the files that SLIPWAY_*_FILE name, then flags. It prints and
 * exits on --help, --version or a mistake. `usage` is the command as a person types it. */
settings_t settings_read(program_t program, const char *usage, int argc, char **argv);

/* It prints and exits if `log_level` or `log_format` names none. */
log_options_t settings_log_options(const settings_t *settings);

/* SLIPWAY_LEASE_S, for lease-s. */
const char *setting_variable(arena_t *arena, const setting_t *setting);
/* The value as its variable would spell it. */
const char *setting_value(arena_t *arena, const settings_t *settings, const setting_t *setting);
/* Copies a setting that has no default, and blots it out of the process's arguments or
 * environment, which other processes can read, agents included. */
const char *settings_take_secret(arena_t *arena, const char *given);
