/* The nine guarantees, judged from what agents received and said, what users were told, and what
 * was committed. It calls none of the code that it judges, but for reading rows. */
#pragma once

#include "tests/simulation/agents.h"
#include "tests/simulation/database/database.h"

enum {
    MAX_TASKS = 8
};

typedef struct known_message known_message_t;

/* What the users know of a task. */
typedef struct {
    const char *id;   /* NULL until a creation is answered */
    int64_t revision; /* the highest that any reply or read has shown */
    const Task *seen;
    const char *superseded_stamp; /* of a failure that a later read no longer showed */
    known_message_t *last_message;
    bool deleted; /* or may be: somebody has asked */
} known_task_t;

/* A user's message, which is recognised by the mark that is its text. */
struct known_message {
    const known_task_t *task;
    const char *mark;
    const char *id; /* NULL until it is acknowledged */
    const agent_t *last_taker;
    int64_t history_at_last_write;
    bool cancelled_after_grant;
};

typedef struct {
    known_task_t *task;
    const char *operation;
    const char *json;
    bool has_key;
    bool is_stale; /* a recovery that names a superseded stamp */
    known_message_t *message;
} request_t;

typedef struct {
    known_task_t *task;
    int64_t least_revision;
} reading_t;

/* Ids that must never come up again: of purged tasks, and of refused commands. */
extern const char **spent_ids;
extern size_t spent_id_count;

extern known_task_t known_tasks[MAX_TASKS];
extern known_message_t **known_messages;
extern size_t known_message_count;

/* In answers.c: what users are told. */
void checker_begin(void);
known_message_t *checker_new_message(const known_task_t *task);
void checker_note_reply(const request_t *request, const Reply *reply);
void checker_note_reading(const reading_t *reading, const Task *task);

/* In processes.c: what happens on launchers. */
void checker_note_start(agent_t *agent);
void checker_note_prompt(const agent_t *agent, const char *text);
void checker_note_shelving(const char *task_id);
void checker_note_report(const Report *report);

/* In commits.c. `before` is NULL for a new row. */
void checker_see_row(table_t table, const void *before, const void *after);
void checker_see_purge(const TaskRecord *task);
void checker_see_commit(void);

/* In controls.c: pauses, drains, labels and the workspace's limit. */
void checker_see_placement(const TaskRecord *before, const TaskRecord *task);
void checker_see_launch(const SessionRecord *before, const SessionRecord *session);
void checker_see_workspace(void);
/* Whether something that will not pass by itself holds the task, and the task says what. */
bool checker_is_rightly_held(const TaskRecord *task);

/* In ending.c: once the faults have stopped. NULL when everything has settled. */
const char *checker_what_is_owed(void);
void checker_finish(void);
