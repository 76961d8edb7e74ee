/* What a launcher needs to reach engines over TCP. Its key and the engines' are kept in its folder,
 * so only the first start needs a join token. */
#pragma once

#include "common/bus/bus.h"

/* Empty with --bus-dir. Exits with a message if the settings or the folder will not do. */
bus_remote_t enrolment_prepare(const service_t *service, const char *folder);
