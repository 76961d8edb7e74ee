#include "services/gateway/reads/plain_reads.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/db/incident_sql.h"

#include <string.h>

enum {
    DEFAULT_PAGE_ITEMS = 100
};

typedef struct {
    const parts_t *parts;
    page_t page;
    const db_query_t *owner;
} browse_t;

static db_query_t *add_for_object(read_t *read, const db_statement_t *statement)
{
    const char *reference = proto_text(read->call->request, "id");
    db_query_t *query = read_add(read, statement);
    db_bind_id(query, reference);
    if (strstr(statement->sql, NAMED_WEBHOOK)) {
        db_bind_text(query, reference);
    }
    return query;
}

static bool found(read_t *read, const db_query_t *query, const char *noun)
{
    call_t *call = read->call;
    if (db_row_count(query) == 0) {
        call_fail(call,
                  problem_not_found(call->arena, "id", noun, proto_text(call->request, "id")));
        return false;
    }
    return true;
}

static void on_one(read_t *read)
{
    call_t *call = read->call;
    if (found(read, read->rows, read->state)) {
        call_succeed(call, db_row(read->rows, 0, call->arena, call->operation->result));
    }
}

void read_one(read_t *read, const db_statement_t *statement, const char *noun)
{
    read->state = (void *)noun;
    read->rows = add_for_object(read, statement);
    read_submit(read, on_one);
}

bool read_parts_add(read_t *read, const parts_t *parts)
{
    browse_t *browse = read->state = ARENA_NEW(read->call->arena, browse_t);
    browse->parts = parts;
    if (!page_read(read->call, parts->key, DEFAULT_PAGE_ITEMS, &browse->page)) {
        return false;
    }
    browse->owner = add_for_object(read, parts->find_owner);
    read->rows = add_for_object(read, parts->list);
    if (parts->key == PAGE_BY_ID) {
        db_bind_id(read->rows, browse->page.after_id);
    } else {
        db_bind_integer(read->rows, browse->page.after_seq);
    }
    page_bind_limit(&browse->page, read->rows);
    return true;
}

void *read_parts_page(read_t *read)
{
    const browse_t *browse = read->state;
    if (!found(read, browse->owner, browse->parts->noun)) {
        return NULL;
    }
    return page_list(read->call, &browse->page, browse->parts->key, read->rows);
}

void read_parts_answer(read_t *read)
{
    const void *list = read_parts_page(read);
    if (list) {
        call_succeed(read->call, list);
    }
}
