#include "services/gateway/reads/page.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"

#include <inttypes.h>

enum {
    PAGE_MAX_BYTES = 8 << 20
};

bool page_check_limit(call_t *call, int64_t limit)
{
    if (call_gave(call, "limit") && limit < 1) {
        call_fail(call, problem_invalid(call->arena, "limit", "\"limit\" must be at least 1"));
        return false;
    }
    return true;
}

bool page_read(call_t *call, page_key_t key, int64_t default_limit, page_t *page)
{
    const ProtobufCFieldDescriptor *limit_field =
        protobuf_c_message_descriptor_get_field_by_name(call->operation->request, "limit");
    int64_t limit = *(const int32_t *)proto_field(call->request, limit_field);
    if (!page_check_limit(call, limit)) {
        return false;
    }
    limit = limit ? limit : default_limit;
    const char *cursor = proto_text(call->request, "cursor");
    *page = (page_t){.limit = limit < PAGE_MAX_ITEMS ? limit : PAGE_MAX_ITEMS, .after_id = cursor};
    if (text_empty(cursor) ||
        (key == PAGE_BY_ID ? id_valid(cursor) : text_to_integer(cursor, &page->after_seq))) {
        return true;
    }
    call_fail(call, problem_invalid(call->arena, "cursor",
                                    "\"cursor\" must be the next_cursor of this list's last page"));
    return false;
}

void page_bind_limit(const page_t *page, db_query_t *query)
{
    db_bind_integer(query, page->limit + 1);
}

size_t page_count(const page_t *page, const db_query_t *rows)
{
    size_t count = db_row_count(rows);
    return count < (size_t)page->limit ? count : (size_t)page->limit;
}

size_t page_count_by_size(const page_t *page, const db_query_t *rows, int size_column)
{
    size_t count = 0;
    for (int64_t bytes = 0; count < page_count(page, rows) && bytes < PAGE_MAX_BYTES; count++) {
        bytes += db_integer(rows, count, size_column);
    }
    return count;
}

const char *page_cursor(arena_t *arena, page_key_t key, const db_query_t *rows, size_t count)
{
    if (count == db_row_count(rows)) {
        return "";
    }
    return key == PAGE_BY_ID ? db_text(rows, count - 1, 0, arena)
                             : arena_printf(arena, "%" PRId64, db_integer(rows, count - 1, 0));
}

void *page_list(const call_t *call, const page_t *page, page_key_t key, const db_query_t *rows)
{
    const ProtobufCMessageDescriptor *type = call->operation->result;
    const ProtobufCFieldDescriptor *items = &type->fields[0];
    const ProtobufCFieldDescriptor *cursor =
        protobuf_c_message_descriptor_get_field_by_name(type, "next_cursor");
    size_t count = page_count(page, rows);
    void *list = proto_new(call->arena, type);
    *(void **)proto_field(list, items) = db_rows(rows, call->arena, items->descriptor);
    *proto_field_count(list, items) = count;
    *(const char **)proto_field(list, cursor) = page_cursor(call->arena, key, rows, count);
    return list;
}
