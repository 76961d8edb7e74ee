#include "common/base/checks.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/kind.h"

static object_list_t list(const change_basis_t *basis)
{
    const Catalog *catalog = basis->catalog;
    return (object_list_t){(void *const *)catalog->plugin_views, catalog->n_plugin_views};
}

static Problem *complete(edit_t *edit, void *object, UNUSED const void *before)
{
    PluginView *view = object;
    view->url = text_trim(edit->arena, view->url);
    /* Any other scheme could run code in the app's own origin. */
    return check_http_url(edit->arena, "url", view->url);
}

const object_kind_t PLUGIN_VIEW_KIND = {
    .noun = "plugin view",
    .type = &plugin_view__descriptor,
    .list = list,
    .complete = complete,
};
