#include "common/base/problem.h"

#include "common/base/proto.h"
#include "common/base/text.h"

enum {
    MAX_DETAIL_BYTES = 1024,
    MAX_NAME_BYTES = 200
};

static Problem *with_detail(arena_t *arena, int status, const char *code, const char *detail)
{
    Problem *problem = PROTO_NEW(arena, problem);
    problem->status = status;
    problem->code = code;
    /* Details quote what the caller sent, which may be anything. */
    problem->detail = text_printable(arena, text_cut(arena, detail, MAX_DETAIL_BYTES), false);
    return problem;
}

Problem *problem_new(arena_t *arena, int status, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return with_detail(arena, status, code, detail);
}

Problem *problem_invalid(arena_t *arena, const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    Problem *problem = with_detail(arena, 400, "invalid_field", detail);
    problem->field = text_printable(arena, text_cut(arena, field, MAX_NAME_BYTES), false);
    return problem;
}

Problem *problem_not_found(arena_t *arena, const char *field, const char *kind, const char *name)
{
    Problem *problem = problem_new(arena, 404, "not_found", "%s \"%s\" does not exist", kind,
                                   text_cut(arena, name, MAX_NAME_BYTES));
    problem->field = arena_text(arena, field);
    return problem;
}

Problem *problem_with_hint(Problem *problem, const char *hint)
{
    problem->hint = hint;
    return problem;
}

Problem *problem_database_refused(arena_t *arena)
{
    return problem_with_hint(
        problem_new(arena, 500, "internal_error", "the database refused the change"),
        "The workflow engine's log says why.");
}

Problem *problem_database_full(arena_t *arena)
{
    return problem_with_hint(problem_new(arena, 507, "database_full",
                                         "the database's disk is full; nothing was changed"),
                             "Make room on that disk, then try again.");
}
