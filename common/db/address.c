#include "common/db/address.h"

#include "common/base/text.h"

#include <libpq-fe.h>
#include <string.h>

/* A password's unescaped / or @ leaves a part of it in the port or the host. A leading @ names an
 * abstract socket, and a socket's folder may have any name. */
static bool holds_part_of_password(const PQconninfoOption *option)
{
    const char *value = text_or(option->val, "");
    if (text_equal(option->keyword, "port")) {
        return value[strspn(value, "0123456789, ")] != '\0';
    }
    return text_equal(option->keyword, "host") && !strchr("@/", value[0]) && strchr(value, '@');
}

void db_check_address(const service_t *service)
{
    const char *url = service->settings.database_url;
    service_insist(service, !text_empty(url), "database-url", "be set");
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool sound = options != NULL;
    for (const PQconninfoOption *option = options; sound && option->keyword; option++) {
        sound = !holds_part_of_password(option);
    }
    PQconninfoFree(options);
    service_insist(service, sound, "database-url",
                   "look like postgresql://USER:PASSWORD@HOST/DATABASE, with only options that "
                   "libpq knows, and with any %, / or @ in the password percent-encoded");
}
