/* What an execution needs from one way of talking to an agent. A driver owns the agent's process
 * and writes its transcript; the execution owns the deadlines and the reports. */
#pragma once

#include "services/launcher/execution/transcript.h"
#include "services/launcher/host.h"

typedef struct driver driver_t;

/* Only on_gone may destroy the driver. */
typedef struct {
    /* After `start` or `configure`: the agent can take a prompt. */
    void (*on_ready)(void *context, const char *conversation, bool conversation_lost);
    /* The agent has sent something, and all of it is in the transcript. */
    void (*on_activity)(void *context);
    void (*on_turn_ended)(void *context, const char *stop_reason);
    /* A person has submitted a line, whose Enter the driver holds until `release_line`. */
    void (*on_line_typed)(void *context, const char *author);
    /* `facts` need no stage or stamp. `evidence` is the agent's own words, for the log. */
    void (*on_failed)(void *context, const FailureFacts *facts, const char *evidence);
    /* The agent has closed its side, and is probably about to exit. */
    void (*on_hung_up)(void *context);
    /* The agent printed something that is no part of the protocol. */
    void (*on_junk)(void *context, const char *line, size_t size);
    /* The last event: the process and its descendants are gone. */
    void (*on_gone)(void *context, process_end_t end, const char *last_words);
} driver_events_t;

/* All that it points to outlives the driver. */
typedef struct {
    const host_t *host;
    const Order__Start *start;
    const char *session_id;
    const char *folder;
    environment_t environment;
    transcript_t *transcript;
    /* Only a check does: a launch leaves it to the agent to refuse. */
    bool asks_sign_in;
    /* The agent starts, but is given no session until `adopt` brings a spec that is not held. */
    bool held;
    /* `folder` and the task's variables are placeholders, until `adopt` brings the real ones. */
    bool is_spare;
    const driver_events_t *events;
    void *context;
} driver_spec_t;

typedef enum {
    STOP_BY_CLOSING,
    STOP_BY_TERMINATING,
    STOP_BY_KILLING
} stop_t;

typedef struct {
    /* NULL, with errno set, if the system lacks the resources. */
    driver_t *(*start)(const driver_spec_t *spec);
    /* Replaces the spec of a held agent, with one of the same profile. NULL if none can be held. */
    void (*adopt)(driver_t *driver, const driver_spec_t *spec);
    /* Applies the settings that have changed. */
    void (*configure)(driver_t *driver, const AgentSettings *settings);
    void (*prompt)(driver_t *driver, const char *text);
    void (*cancel)(driver_t *driver);
    /* Does nothing if the request is no longer open. */
    void (*permit)(driver_t *driver, const Order__Permit *permit);
    /* No prompt follows the latest on_ready after all. May be NULL. */
    void (*rest)(driver_t *driver);
    /* Follows on_line_typed, once that is committed. */
    void (*release_line)(driver_t *driver);
    /* While it is paused the agent's output is not read, so the agent waits. */
    void (*pause)(driver_t *driver, bool paused);
    /* Leads to on_gone, and to no other event. It may be called again with more force. */
    void (*stop)(driver_t *driver, stop_t how);
    void (*destroy)(driver_t **driver);
} driver_type_t;

/* The first member of each driver's own struct. The driver keeps it current. */
struct driver {
    const driver_type_t *type;
    FailureFacts__Stage stage; /* outside a turn */
    const char *known_agent;   /* as in FailureFacts */
    bool initialized;          /* it has answered its first request */
    bool could_be_spare;       /* it takes its folder and its variables with its session */
    bool waits_for_person;
    bool signed_in;            /* it was asked, and said so */
    int64_t attended_until_ms; /* a person is at its terminal */
};
