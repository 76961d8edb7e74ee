#include "services/cli/command/command.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"

size_t invocation_values(const invocation_t *invocation, const char *name, const char ***values)
{
    const char **found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < invocation->argument_count; i++) {
        if (text_equal(invocation->arguments[i].parameter->name, name)) {
            ARENA_PUSH(invocation->arena, found, count, invocation->arguments[i].value);
        }
    }
    *values = found;
    return count;
}

const char *invocation_value(const invocation_t *invocation, const char *name)
{
    const char **values = NULL;
    return invocation_values(invocation, name, &values) > 0 ? values[0] : NULL;
}

Problem *usage_problem(arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return problem_new(arena, 400, "invalid_usage", "%s", detail);
}

Problem *invocation_get_task(invocation_t *invocation, const char *task_id, Task **task)
{
    TaskRequest *request = PROTO_NEW(invocation->arena, task_request);
    request->task_id = task_id;
    return client_call(invocation->client, invocation->arena, "get_task", request, task);
}
