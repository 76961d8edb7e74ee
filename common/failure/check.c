#include "common/failure/check.h"

#include "common/base/proto.h"
#include "common/failure/failure.h"

Check *check_add(arena_t *arena, CheckReport *report, Check__Subject subject, const char *name,
                 Check__Status status, const char *message)
{
    Check *check = PROTO_NEW(arena, check);
    check->subject = subject;
    check->name = name;
    check->status = status;
    check->message = message;
    report->usable = (report->usable || report->n_checks == 0) && status != CHECK__STATUS__FAILED;
    PROTO_PUSH(arena, report, checks, check);
    return check;
}

Check *check_add_failure(arena_t *arena, CheckReport *report, Check__Subject subject,
                         const char *name, const FailureFacts *facts)
{
    bool is_agent = subject == CHECK__SUBJECT__AGENT || subject == CHECK__SUBJECT__SIGN_IN;
    failure_context_t context = {
        .repository_name = is_agent ? "" : name,
        .profile_name = is_agent ? name : "",
    };
    const Failure *failure = failure_describe(arena, facts, &context);
    Check *check = check_add(arena, report, subject, name, CHECK__STATUS__FAILED, failure->message);
    check->cause = failure->cause;
    check->hint = failure->hint;
    check->details = failure->details;
    check->stamp = facts->error_stamp;
    return check;
}

Check *check_add_problem(arena_t *arena, CheckReport *report, Check__Subject subject,
                         const char *name, const Problem *problem)
{
    Check *check = check_add(arena, report, subject, name, CHECK__STATUS__FAILED, problem->detail);
    check->cause = problem->code;
    check->hint = problem->hint;
    return check;
}
