/* One agent process for one session, from its Start to its Ended.
 *
 *   PREPARING -> RECORDING -> CONFIGURING -> READY -> WORKING -> IDLE -> ENDING -> ENDED
 *                                  ^                              |
 *                                  +------------ Offer -----------+
 *
 * A line typed in a terminal leads from IDLE straight to WORKING.
 * Any state can lead to ENDING. execution.c takes it through its checkouts, starting.c to a ready
 * agent, turns.c through the loop, and ending.c to its end. */
#pragma once

#include "common/service/alarm.h"
#include "common/service/queue_meter.h"
#include "services/launcher/execution/checkout_watch.h"
#include "services/launcher/execution/driver.h"
#include "services/launcher/execution/outbox.h"

typedef enum {
    EXECUTION_PREPARING,
    EXECUTION_RECORDING,   /* Prepared awaits its acknowledgement */
    EXECUTION_CONFIGURING, /* the agent starts, or takes an Offer's settings */
    EXECUTION_READY,       /* Ready awaits its Grant */
    EXECUTION_WORKING,
    EXECUTION_IDLE,
    EXECUTION_ENDING,
    EXECUTION_ENDED,
} execution_state_t;

/* Of an agent that is not yet ready. */
typedef enum {
    HEAD_START_NONE,
    HEAD_START_EARLY, /* it was started while the checkouts were made */
    HEAD_START_SPARE,
    HEAD_START_LOST, /* it failed, and is replaced once it is gone */
} head_start_t;

/* Other modules read it, and change it only through the functions below. */
typedef struct execution {
    arena_t *arena;
    const host_t *host;
    execution_state_t state;
    queue_ticket_t ticket; /* while it waits for its checkouts or its agent */
    alarm_t *deadline;     /* of the current state */
    outbox_t outbox;
    transcript_t transcript;

    const Order__Start *start;
    runway_place_t runway_place;
    private_folder_t *claim;
    preparation_t *preparation;
    const char *folder;
    checkout_watch_t checkouts;
    driver_t *driver;
    head_start_t head_start;
    size_t junk_lines;

    int64_t generation;         /* of the latest turn, even one cancelled before its grant */
    int64_t written_generation; /* of the latest prompt that the agent was given */
    int64_t nonce;
    int64_t typed_line_number; /* of the LineTyped that awaits its acknowledgement */
    int64_t quiet_since_ms;
    bool was_idle;
    bool in_last_turn;
    bool cancelling;
    bool silence_noticed;

    stop_t force;          /* the most that has been used to stop the agent */
    FailureFacts *failure; /* what Ended will carry */
    const char *evidence;

    TAILQ_ENTRY(execution) link;
} execution_t;

/* Call execution_start or execution_stop next. */
execution_t *execution_new(const host_t *host, const Order *first_order);
void execution_destroy(execution_t **execution);

void execution_start(execution_t *execution, const Order__Start *start);
void execution_take_order(execution_t *execution, const Order *order);
void execution_take_acknowledgement(execution_t *execution, int64_t number);
/* For an idle execution. While a person is at its terminal, that is in the future. */
int64_t execution_idle_since_ms(const execution_t *execution);
/* Ends it without a failure. */
void execution_stop(execution_t *execution);
void execution_stop_after_turn(execution_t *execution);
/* Kills the agent, and reports nothing more. */
void execution_abandon(execution_t *execution);
