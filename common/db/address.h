#pragma once

#include "common/service/service.h"

/* Exits unless --database-url is one that libpq can read. libpq would complain of it at each
 * attempt to connect, in words that quote the password. */
void db_check_address(const service_t *service);
