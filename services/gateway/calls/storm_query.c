#include "services/gateway/calls/storm_query.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "services/gateway/calls/dispatcher.h"

bool storm_query_is_for(const call_t *call)
{
    return call->operation->request == &storm_journal_request__descriptor ||
           call->operation->request == &storm_folder_request__descriptor;
}

void storm_query_run(call_t *call)
{
    uint8_t launcher_id[ID_BYTES];
    if (!id_valid(proto_text(call->request, "id"))) {
        call_fail(call, problem_invalid(call->arena, "id", "\"id\" must be a workspace's id"));
    } else if (!id_parse(proto_text(call->request, "launcher_id"), launcher_id)) {
        call_fail(call, problem_invalid(call->arena, "launcher_id",
                                        "\"launcher_id\" must be a launcher's id"));
    } else {
        Query *query = PROTO_NEW(call->arena, query);
        query->launcher_id = id_format(call->arena, launcher_id);
        dispatcher_send_query(call->gateway->dispatcher, call, query);
    }
}
