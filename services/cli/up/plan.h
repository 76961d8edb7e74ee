/* What `slipway up` has settled before it starts any child. */
#pragma once

#include "common/base/settings.h"
#include "services/cli/up/address.h"
#include "services/cli/up/confinement.h"
#include "services/cli/up/home.h"

typedef struct {
    settings_t settings; /* with the private server's `database_url`, if there is one */
    home_t home;
    address_t address;
    /* The engines' ports for launchers on other machines. Without --bus-listen, both count 0. */
    address_t bus;
    address_t advertised_bus;
    const char *program; /* the absolute path of `slipway`; the services are beside it */
    const confinement_t *confinement; /* NULL if launchers run without it */
} plan_t;
