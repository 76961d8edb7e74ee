/* Reads whose rows are the answer as they come, for objects that belong to no workspace.
 * A statement gets the request's `id` as $1, and as text in $2 if it has a NAMED_WEBHOOK. */
#pragma once

#include "services/gateway/reads/page.h"
#include "services/gateway/reads/read.h"

/* Answers with the statement's one row, or with a 404 for that kind of object. */
void read_one(read_t *read, const db_statement_t *statement, const char *noun);

/* The parts of one object, a page at a time. */
typedef struct {
    const char *noun;
    const db_statement_t *find_owner;
    /* After the owner it takes the cursor and the limit. Its first column is the key. */
    const db_statement_t *list;
    page_key_t key;
} parts_t;

/* Adds both statements; more may be bound to `read->rows`. False if it has failed the call. */
MUST_CHECK bool read_parts_add(read_t *read, const parts_t *parts);
/* For the step that follows: the operation's result, or NULL if it has failed the call. */
void *read_parts_page(read_t *read);
/* That step, where the page needs nothing more. */
read_step_fn read_parts_answer;
