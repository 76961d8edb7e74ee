#include "common/base/checks.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/kind.h"

#include <string.h>

enum {
    MAX_URL_BYTES = 2048
};

static object_list_t list(const change_basis_t *basis)
{
    const Catalog *catalog = basis->catalog;
    return (object_list_t){(void *const *)catalog->plugin_views, catalog->n_plugin_views};
}

/* Any other scheme could run code in the app's own origin. */
static const char *url_fault(const char *url)
{
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://")) {
        return "must start with http:// or https://";
    }
    if (strpbrk(url, " \\")) {
        return "must not contain a space or a backslash";
    }
    const char *host = strstr(url, "//") + strlen("//");
    size_t host_size = strcspn(host, "/?#");
    if (host_size == 0) {
        return "must name a host";
    }
    return memchr(host, '@', host_size)
               ? "must not hold a user name or password, as every viewer can read it"
               : NULL;
}

static Problem *complete(edit_t *edit, void *object, UNUSED const void *before)
{
    PluginView *view = object;
    view->url = text_trim(edit->arena, view->url);
    return FIRST_PROBLEM(check_line(edit->arena, "url", view->url, MAX_URL_BYTES),
                         check_fault(edit->arena, "url", url_fault(view->url)));
}

const object_kind_t PLUGIN_VIEW_KIND = {
    .noun = "plugin view",
    .type = &plugin_view__descriptor,
    .list = list,
    .complete = complete,
};
