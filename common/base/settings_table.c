#include "common/base/settings.h"

#define TEXT(field) .kind = SETTING_TEXT, .offset = offsetof(settings_t, field)
#define SWITCH(field) .kind = SETTING_SWITCH, .offset = offsetof(settings_t, field)
#define NUMBER(field, from, to)                                                                    \
    .kind = SETTING_NUMBER, .offset = offsetof(settings_t, field), .least = (from), .most = (to)

enum {
    DAY_S = 24 * 60 * 60,
    DECADE_S = 3650 * DAY_S
};

/* Those marked PROGRAM_UP are the ones that `slipway up` takes, and hands to their services. */
const setting_t SETTINGS[] = {
    {"data-dir", TEXT(data_dir), .programs = PROGRAM_UP,
     .help =
         "Folder for the database, the checkouts and the token; by default the XDG data folder"},
    {"listen", TEXT(listen), .programs = PROGRAM_UP | PROGRAM_GATEWAY, .fallback = "127.0.0.1:7400",
     .help = "HOST:PORT of the API"},
    {"allowed-hosts", TEXT(allowed_hosts), .programs = PROGRAM_UP | PROGRAM_GATEWAY,
     .help = "Host names, with commas between them, by which a proxy or a browser reaches /mcp"},
    {"replicas", NUMBER(replicas, 1, 64), .programs = PROGRAM_UP, .fallback = "1",
     .help = "Copies of each service; gateways listen on PORT, PORT+1 and so on"},
    {"demo", SWITCH(demo), .programs = PROGRAM_UP,
     .help = "Adds a sample repository, a few tasks and a scripted agent"},
    {"unconfined", SWITCH(unconfined), .programs = PROGRAM_UP,
     .help = "Lets agents use sudo, and also reach the operator's token and the database"},
    {"database-url", TEXT(database_url),
     .programs = PROGRAM_UP | PROGRAM_GATEWAY | PROGRAM_ENGINE | PROGRAM_PROJECTOR,
     .help = "PostgreSQL connection string; without it, `slipway up` runs a private server"},
    {"bus-dir", TEXT(bus_dir), .programs = PROGRAM_SERVICES,
     .help = "Private folder in which the services of one machine find each other's sockets"},
    {"bus-secret", TEXT(bus_secret),
     .programs = PROGRAM_GATEWAY | PROGRAM_ENGINE | PROGRAM_PROJECTOR,
     .help = "Secret of 32 characters or more that gives the keys of the bus over TCP"},
    {"bus-listen", TEXT(bus_listen), .programs = PROGRAM_UP | PROGRAM_ENGINE | PROGRAM_PROJECTOR,
     .help = "HOST:PORT at which other machines reach the bus, such as 0.0.0.0:7500"},
    {"bus-advertise", TEXT(bus_advertise),
     .programs = PROGRAM_UP | PROGRAM_ENGINE | PROGRAM_PROJECTOR,
     .help = "HOST or HOST:PORT that others dial; by default the address listened on, or for "
             "0.0.0.0 that of the interface with the default route"},
    {"engines", TEXT(engines), .programs = PROGRAM_LAUNCHER,
     .help = "HOST:PORT of one or more workflow engines, with commas between them"},
    {"join-token", TEXT(join_token), .programs = PROGRAM_LAUNCHER,
     .help = "Lets a launcher enrol its key; from `slipway launcher invite` or `slipway secrets`"},
    {"instance", TEXT(instance), .programs = PROGRAM_SERVICES,
     .help = "Name of this replica; by default the host name and process id"},
    {"log-level", TEXT(log_level), .programs = PROGRAM_UP | PROGRAM_SERVICES, .fallback = "info",
     .help = "debug, info, warning or error"},
    {"log-format", TEXT(log_format), .programs = PROGRAM_UP | PROGRAM_SERVICES, .fallback = "text",
     .help = "text, or json for one object a line"},
    {"metrics-listen", TEXT(metrics_listen), .programs = PROGRAM_SERVICES,
     .help = "HOST:PORT for this replica's /metrics, /healthz and /readyz, which need no token"},
    {"operator-token", TEXT(operator_token), .programs = PROGRAM_GATEWAY,
     .help = "The token that reaches every workspace"},
    {"request-timeout-s", NUMBER(request_timeout_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_GATEWAY, .fallback = "20",
     .help = "Time that a change waits for a workflow engine before the API answers 503"},
    {"gateway-url", TEXT(gateway_url), .programs = PROGRAM_LAUNCHER,
     .help = "Where agents reach a gateway; without it they get none of Slipway's tools"},
    {"launcher-dir", TEXT(launcher_dir), .programs = PROGRAM_LAUNCHER,
     .help = "Folder for one launcher's identity, clones and checkouts"},
    {"launcher-slots", NUMBER(launcher_slots, 1, 100000), .programs = PROGRAM_UP | PROGRAM_LAUNCHER,
     .fallback = "32", .help = "Agents that one launcher runs at once"},
    {"lease-s", NUMBER(lease_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_ENGINE | PROGRAM_LAUNCHER, .fallback = "60",
     .help = "Longest outage that running agents survive, and that a task waits for its launcher"},
    {"shutdown-grace-s", NUMBER(shutdown_grace_s, 0, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_LAUNCHER, .fallback = "300",
     .help =
         "Time that a launcher gives its turns after SIGTERM; stopping `slipway up` gives none"},
    {"start-timeout-s", NUMBER(start_timeout_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_LAUNCHER, .fallback = "120",
     .help = "Time for an agent to become ready for its prompt"},
    {"git-timeout-s", NUMBER(git_timeout_s, 1, DAY_S), .programs = PROGRAM_UP | PROGRAM_LAUNCHER,
     .fallback = "1800", .help = "Time for one fetch or checkout"},
    {"setup-timeout-s", NUMBER(setup_timeout_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_LAUNCHER, .fallback = "1800",
     .help = "Time for a repository's set-up command"},
    {"silence-timeout-s", NUMBER(silence_timeout_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_LAUNCHER, .fallback = "300",
     .help = "Silence in a turn that gives a notice, or a failure if the agent never answered"},
    {"cancel-timeout-s", NUMBER(cancel_timeout_s, 1, DAY_S),
     .programs = PROGRAM_UP | PROGRAM_LAUNCHER, .fallback = "10",
     .help = "Time for an agent to end a cancelled turn before it is killed"},
    {"max-automatic-starts", NUMBER(max_automatic_starts, 1, 100000),
     .programs = PROGRAM_UP | PROGRAM_ENGINE, .fallback = "25",
     .help = "Starts that a workflow may make on one task with no person's input between them"},
    {"checkout-retention-s", NUMBER(checkout_retention_s, 0, DECADE_S),
     .programs = PROGRAM_UP | PROGRAM_ENGINE, .fallback = "259200",
     .help = "Time after which a completed task's checkouts are shelved, with all their work; 0 is "
             "never"},
    {"archive-retention-s", NUMBER(archive_retention_s, 0, DECADE_S),
     .programs = PROGRAM_UP | PROGRAM_ENGINE, .fallback = "0",
     .help = "Time after which an archived task is deleted, with its transcript; 0 is never"},
    {"github-api-url", TEXT(github_api_url), .programs = PROGRAM_UP | PROGRAM_ENGINE,
     .fallback = "https://api.github.com",
     .help = "Address of GitHub's API; https://HOST/api/v3 for an Enterprise Server"},
    {"github-api-version", TEXT(github_api_version), .programs = PROGRAM_UP | PROGRAM_ENGINE,
     .fallback = "2022-11-28", .help = "Version of GitHub's API to ask for"},
    {"github-token", TEXT(github_token), .programs = PROGRAM_UP | PROGRAM_ENGINE,
     .help = "Token for reading and opening pull requests; without it, only public ones are seen"},
    {"credentials-dir", TEXT(credentials_dir), .programs = PROGRAM_UP | PROGRAM_ENGINE,
     .help = "Folder with a file for each credential that a repository names; under `slipway up`, "
             "private/credentials in the data folder by default"},
    {"restored", TEXT(restored), .programs = PROGRAM_UP | PROGRAM_ENGINE,
     .help = "A new label, such as the date and time, says that the database was restored from a "
             "backup; each label acts once"},
    {"rebuild-summaries", SWITCH(rebuild_summaries), .programs = PROGRAM_PROJECTOR,
     .help = "Writes every error summary anew from the failure records, then exits"},
};

const size_t SETTING_COUNT = COUNT_OF(SETTINGS);
