/* A task can leave the launcher that it failed on, and a check has no task, so all are asked. */
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/diagnostics/diagnostics.h"
#include "services/gateway/diagnostics/fan_out.h"
#include "services/gateway/reads/read.h"

static const db_statement_t READ_RUNNING_LAUNCHERS = {
    .sql = "SELECT * FROM launchers WHERE epoch <> 0",
};

static void on_answers(fan_out_t *fan_out)
{
    call_t *call = fan_out->call;
    bool all_answered = fan_out->count > 0;
    for (size_t i = 0; i < fan_out->count; i++) {
        const part_t *part = &fan_out->parts[i];
        all_answered = all_answered && part->result;
        if (part->result && !text_empty(proto_text(part->result, "text"))) {
            FailureOutput *output = proto_copy_shallow(call->arena, part->result);
            output->launcher = part->launcher_name;
            call_succeed(call, output);
            return;
        }
    }
    if (!all_answered) {
        call_fail(call, problem_with_hint(
                            problem_new(call->arena, 503, "launcher_unavailable",
                                        "could not ask every launcher for the failure's output"),
                            "Start the launcher that the task ran on, then try again."));
        return;
    }
    Problem *problem =
        problem_new(call->arena, 404, "not_found", "no running launcher has output under stamp %s",
                    proto_text(call->request, "stamp"));
    problem->field = "stamp";
    call_fail(call,
              problem_with_hint(problem, "A launcher keeps output for a week or two. A failure "
                                         "that no program caused has none."));
}

static void on_launchers(read_t *read)
{
    LauncherRecord **launchers =
        db_rows(read->rows, read->call->arena, &launcher_record__descriptor);
    fan_out_t *fan_out = fan_out_new(read->call);
    for (size_t i = 0; i < db_row_count(read->rows); i++) {
        fan_out_add(fan_out, launchers[i]);
    }
    fan_out_run(fan_out, on_answers);
}

void failure_output_run(call_t *call)
{
    FailureOutputRequest *request = call->request;
    uint8_t bytes[ID_BYTES];
    if (!id_parse(request->stamp, bytes)) {
        call_fail(call, problem_not_found(call->arena, "stamp", "failure", request->stamp));
        return;
    }
    request->stamp = id_format(call->arena, bytes);
    read_t *read = read_new(call);
    read->rows = read_add(read, &READ_RUNNING_LAUNCHERS);
    read_submit(read, on_launchers);
}
