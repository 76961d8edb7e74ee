#include "common/base/proto.h"
#include "proto/storm.pb-c.h"
#include "services/gateway/reads/reads.h"

static const db_statement_t READ_LAUNCHERS = {
    .sql = "SELECT id, name FROM launchers WHERE epoch <> 0 ORDER BY id",
};

static void on_launchers(read_t *read)
{
    StormLauncherList *list = PROTO_NEW(read->call->arena, storm_launcher_list);
    list->launchers = db_rows(read->rows, read->call->arena, &storm_launcher__descriptor);
    list->n_launchers = db_row_count(read->rows);
    call_succeed(read->call, list);
}

void read_storm_launchers(read_t *read)
{
    read->rows = read_add(read, &READ_LAUNCHERS);
    read_submit(read, on_launchers);
}
