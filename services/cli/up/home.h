/* The data folder of this instance: its layout, its lock and its token. */
#pragma once

#include "common/base/problem.h"

#include <stdbool.h>

/* What no agent may reach: the database and the doors that take Commands. */
#define HOME_PRIVATE "private"
#define HOME_CREDENTIALS HOME_PRIVATE "/credentials"
#define HOME_POSTGRES HOME_PRIVATE "/postgres"
#define HOME_DATABASE_URL HOME_PRIVATE "/database-url"
#define HOME_BUS_SECRET HOME_PRIVATE "/bus-secret"
#define HOME_PRIVATE_BUS HOME_PRIVATE "/bus"
/* The launchers' view of the bus, which holds their door alone. */
#define HOME_LAUNCHER_BUS "bus"
#define HOME_LAUNCHERS "launchers"
#define HOME_LOGS "logs"
#define HOME_DEMO "demo"

typedef struct {
    const char *path; /* absolute, and free of links */
    const char *token;
    const char *bus_secret;
    const char *credentials; /* their folder, like `path` */
    bool was_killed;         /* the previous `slipway up` here never cleaned up */
} home_t;

/* Makes what is missing, and locks the folder for as long as the process lives. */
MUST_CHECK Problem *home_open(arena_t *arena, const char *flag, home_t *home);
/* `flag` may be empty, for the usual folder. */
MUST_CHECK Problem *home_find_credentials(arena_t *arena, const char *flag, home_t *home);
const char *home_file(arena_t *arena, const home_t *home, const char *name);

/* Lets the other commands find this instance, until home_withdraw. */
MUST_CHECK Problem *home_announce(arena_t *arena, const home_t *home, const char *urls);
void home_withdraw(arena_t *arena, const home_t *home);
