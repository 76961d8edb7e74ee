/* Brings a checkout, from whatever state a crash left it in, to where an agent can work in it. */
#pragma once

#include "services/launcher/git/checkout.h"

/* Makes, restores or reuses its folder. */
bool preparing_provide(checkout_t *checkout);
/* Runs the set-up command, unless that has succeeded in this folder. */
bool preparing_set_up(checkout_t *checkout);
