#include "common/api/profile_view.h"

#include "common/base/proto.h"

AgentProfile *profile_view(arena_t *arena, const AgentProfile *profile)
{
    AgentProfile *view = proto_copy_shallow(arena, profile);
    view->env = NULL;
    view->n_env = 0;
    view->n_env_names = 0;
    for (size_t i = 0; i < profile->n_env; i++) {
        PROTO_PUSH(arena, view, env_names, profile->env[i]->key);
    }
    return view;
}
