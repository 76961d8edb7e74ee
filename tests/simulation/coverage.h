/* Situations that the runs must reach. A simulation that never meets one proves nothing about it.
 */
#pragma once

#include <stdbool.h>

#define SITUATIONS(X)                                                                              \
    X(ENGINE_CRASHED, "an engine crashed")                                                         \
    X(LAUNCHER_CRASHED, "a launcher crashed")                                                      \
    X(PROJECTOR_CRASHED, "a projector crashed")                                                    \
    X(FROZEN, "a service froze")                                                                   \
    X(SHUT_DOWN, "a service was told to stop")                                                     \
    X(LAUNCHER_GONE, "a launcher went for good")                                                   \
    X(CLOCK_JUMPED, "a wall clock jumped")                                                         \
    X(FRAME_LOST, "a frame was lost")                                                              \
    X(FRAME_REPEATED, "a frame was repeated")                                                      \
    X(FRAME_OVERTAKEN, "a frame was overtaken")                                                    \
    X(FRAME_CUT_OFF, "a frame met a partition")                                                    \
    X(DATABASE_RESTARTED, "the database restarted")                                                \
    X(UNKNOWN_COMMITTED, "a write committed, and its sender never heard")                          \
    X(UNKNOWN_ROLLED_BACK, "a write rolled back, and its sender never heard")                      \
    X(LOCK_AWAITED, "a transaction waited for a lock")                                             \
    X(IDLE_TRANSACTION_ENDED, "the database ended a silent client's transaction")                  \
    X(VERSION_CONFLICT, "a commit met a newer version of a task")                                  \
    X(SLOT_CONFLICT, "a commit found a launcher's slot taken")                                     \
    X(KEY_CONFLICT, "a commit met a duplicate key")                                                \
    X(CATALOG_CONFLICT, "a commit met a newer catalog")                                            \
    X(EPOCH_ENDED, "an epoch was ended")                                                           \
    X(GUARDIAN_KILLED, "a guardian killed an agent")                                               \
    X(STALE_REPORT, "a report arrived after its execution's successor began")                      \
    X(STALE_RECOVERY, "a recovery with an old stamp was refused")                                  \
    X(RECOVERED, "a recovery was accepted")                                                        \
    X(KEY_REPEATED, "a repeated key got its first result")                                         \
    X(PROMPT_WRITTEN, "a message reached an agent")                                                \
    X(PROMPT_ASKED_AGAIN, "a person had a message sent again")                                     \
    X(DELIVERY_UNCERTAIN, "a delivery was uncertain")                                              \
    X(STRANDED, "a task was told that its launcher is gone")                                       \
    X(GATE_CLOSED, "a closed pull request stopped a start")                                        \
    X(LINE_TYPED, "a person typed a line")                                                         \
    X(WAITED_FOR_STEP, "a task waited for a WIP slot")                                             \
    X(WAITED_FOR_LAUNCHER, "a task waited for a launcher's slot")                                  \
    X(WAITED_FOR_RESUME, "a task waited out a pause")                                              \
    X(WAITED_FOR_LABEL, "a task waited for a launcher with its label")                             \
    X(WAITED_FOR_WORKSPACE, "a task waited under its workspace's limit")                           \
    X(DRAINED, "a launcher was drained")                                                           \
    X(PURGED, "a deleted task was purged")                                                         \
    X(SHELVED, "checkouts were shelved")                                                           \
    X(SUMMARY_BEHIND, "a reader found a summary behind")                                           \
    X(SUMMARY_RACED, "a projector found its summary already written")

#define SITUATION_NAME(name, text) SITUATION_##name,
typedef enum {
    SITUATIONS(SITUATION_NAME) SITUATION_COUNT
} situation_t;

#define REACHED(name) coverage_note(SITUATION_##name)
#define REACHED_IF(condition, name) coverage_note_if(condition, SITUATION_##name)

void coverage_note(situation_t situation);
void coverage_note_if(bool condition, situation_t situation);
/* Prints each count. False if any is zero. */
bool coverage_report(void);
