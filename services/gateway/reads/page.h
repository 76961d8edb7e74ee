/* Pages of lists. A cursor is the key of the previous page's last item, so pages neither skip nor
 * repeat items while the list changes, and a late page costs what the first one does. */
#pragma once

#include "common/db/db.h"
#include "services/gateway/calls/call.h"

enum {
    PAGE_MAX_ITEMS = 1000
};

typedef struct {
    int64_t limit;
    const char *after_id; /* for lists keyed by id; "" on the first page */
    int64_t after_seq;    /* for lists keyed by seq; 0 on the first page */
} page_t;

typedef enum {
    PAGE_BY_ID,
    PAGE_BY_SEQ
} page_key_t;

/* If the request's `limit` is wrong, it fails the call. */
MUST_CHECK bool page_check_limit(call_t *call, int64_t limit);
/* Reads the request's `limit` and `cursor`. If they are wrong, it fails the call. */
MUST_CHECK bool page_read(call_t *call, page_key_t key, int64_t default_limit, page_t *page);

/* Binds a LIMIT that asks for one row more than the page, which shows whether another follows. */
void page_bind_limit(const page_t *page, db_query_t *query);
/* How many of the rows belong to the page. */
size_t page_count(const page_t *page, const db_query_t *rows);
/* The same for large items: the page also ends once the sizes in that column pass a bound. */
size_t page_count_by_size(const page_t *page, const db_query_t *rows, int size_column);
/* The `next_cursor` after `count` rows whose first column is their key, or "". */
const char *page_cursor(arena_t *arena, page_key_t key, const db_query_t *rows, size_t count);
/* The operation's result: its first field gets the page's rows, and it gets its `next_cursor`. */
void *page_list(const call_t *call, const page_t *page, page_key_t key, const db_query_t *rows);
