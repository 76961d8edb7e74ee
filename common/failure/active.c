#include "common/failure/failure.h"

#include "common/base/proto.h"
#include "common/base/text.h"

/* Another version may have written a scope that this one lacks, or none. */
static Failure__Scope scope_of(const Failure *state)
{
    if (state->scope == FAILURE__SCOPE__TASK || state->scope == FAILURE__SCOPE__SESSION) {
        return state->scope;
    }
    return text_empty(state->session_id) ? FAILURE__SCOPE__TASK : FAILURE__SCOPE__SESSION;
}

static Failure *with_scope(arena_t *arena, Failure *state)
{
    if (state->scope == scope_of(state)) {
        return state;
    }
    Failure *copy = proto_copy_shallow(arena, state);
    copy->scope = scope_of(state);
    return copy;
}

/* Returns how many are left. */
static size_t without_failure(Failure **active, size_t count, const char *id)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(active[i]->id, id)) {
            active[kept++] = active[i];
        }
    }
    return kept;
}

Failure **failure_active(arena_t *arena, Failure *const *states, size_t state_count,
                         size_t *active_count)
{
    Failure **active = NULL;
    size_t count = 0;
    for (size_t i = 0; i < state_count; i++) {
        count = without_failure(active, count, states[i]->id);
        if (!states[i]->resolved) {
            ARENA_PUSH(arena, active, count, with_scope(arena, states[i]));
        }
    }
    *active_count = count;
    return active;
}

Failure *failure_of_task(Failure *const *active, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        if (scope_of(active[i]) == FAILURE__SCOPE__TASK) {
            return active[i];
        }
    }
    return NULL;
}

Failure *failure_of_session(Failure *const *active, size_t count, const char *session_id)
{
    for (size_t i = count; i-- > 0 && !text_empty(session_id);) {
        if (scope_of(active[i]) == FAILURE__SCOPE__SESSION &&
            text_equal(active[i]->session_id, session_id)) {
            return active[i];
        }
    }
    return NULL;
}
