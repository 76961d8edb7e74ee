/* One replay's state. Each of the files named below does one job on it.
 * Times are microseconds on the driver's monotonic clock. */
#pragma once

#include "common/base/id.h"
#include "services/cli/storm/agenda.h"
#include "services/cli/storm/plan.h"
#include "services/cli/storm/stage.h"

typedef struct replay replay_t;
typedef struct journal journal_t;

typedef struct {
    double speed;
    bool via_mcp;
    int slots;
    int connections;
    int64_t patience_us;
} replay_options_t;

/* A task as Slipway last showed it. This paces the requests, and proves nothing about a launch. */
typedef struct {
    char id[ID_TEXT_SIZE];
    int64_t revision;
    int64_t last_message_seq;
    Task__State state; /* `failed` also in a terminal step, where Slipway says `completed` */
    Task__WaitingFor waiting_for;
    int step_number;
    bool archived;
    int64_t seen_us;
    int64_t rested_us; /* when it was first seen at rest after its latest turn */
    bool audited;      /* the final listing had it */
    FailureFacts__Cause cause;
    char error_stamp[ID_TEXT_SIZE];
} view_t;

/* When an agent saw something. */
typedef struct {
    int launcher_number;
    int64_t launcher_us; /* on that launcher's own clock */
    int64_t time_us;
    int64_t error_us; /* of `time_us` */
} instant_t;

/* A prompt that an agent says it got, and the turn that followed. */
typedef struct sighting {
    struct sighting *earlier; /* of the same task */
    int64_t process_id;
    int step_number;
    bool planned;
    int64_t due_us;
    instant_t began;
    instant_t ended; /* zeroed until then */
} sighting_t;

typedef enum {
    PLAYER_ON_AGENDA,
    PLAYER_SENDING,
    PLAYER_WATCHING,
    PLAYER_DONE
} player_state_t;

/* Takes one task through its plan. */
typedef struct {
    replay_t *replay;
    const plan_t *plan;
    player_state_t state;
    bool given_up;  /* after a refusal, or a failure that was not planned */
    bool cut_short; /* an agent was told to cancel a turn, and not by the driver */
    view_t view;

    const planned_request_t *request;
    int64_t due_us;
    int attempts;
    int unanswered;
    int accepted;
    int64_t retry_after_us; /* 0 unless a reply to this attempt asked for another */
    bool outcome_unknown;   /* of an earlier attempt */
    const Problem *refusal;
    view_t *before; /* kept for the requests that cannot simply be repeated */
    int64_t awaited_seq;

    sighting_t **turns; /* one for each of the plan's; NULL until it is seen */
    size_t turns_asked; /* by the requests that have been sent */
    size_t turns_begun;
    size_t turns_ended;
    sighting_t *latest;
    unsigned finding_kinds;
} player_t;

typedef enum {
    PHASE_ACCEPT,
    PHASE_SPAWN,
    PHASE_HANDSHAKE,
    PHASE_LAUNCH,
    PHASE_CANCEL,
    PHASE_SETTLE,
    PHASE_COUNT
} phase_t;

typedef struct {
    int64_t *items;
    size_t count;
} durations_t;

/* What the verdict reads at the end, in order. */
typedef enum {
    EVIDENCE_TASKS,
    EVIDENCE_LAUNCHERS,
    EVIDENCE_JOURNALS,
    EVIDENCE_COUNT
} evidence_t;

struct replay {
    arena_t *arena;
    arena_t *scratch; /* reset after each request is sent */
    const trace_t *trace;
    replay_options_t options;
    stage_t *stage;
    struct event_base *loop;
    traffic_t *traffic;
    StormReport *report;

    player_t *players;
    size_t done_players;
    size_t busy_tasks; /* that Slipway shows as queued, starting or running */
    int64_t began_us;
    int64_t ended_us;
    /* The latest progress, or the latest time for which the trace has something planned. */
    int64_t hope_us;

    agenda_t agenda;
    struct event *pump;
    int requests_under_way;
    int64_t room_since_us; /* when a connection last became free after all were taken */

    struct {
        bool open;
        bool greeted;
        bool listing;
        bool listing_owed;
        bool audit_owed;
        bool auditing; /* the listing under way is the final one */
        bool audited;
        int64_t audit_asked_us;
        bool lists_archived;
        buffer_t cursor; /* of the page that is being asked for */
        bool page_owed;
    } board;

    journal_t **journals;
    size_t journal_count;
    bool finding_launchers;
    int64_t launchers_asked_us;
    int64_t launchers_known_us; /* all that ran then are being followed */
    int64_t stray_prompts;
    int64_t failed_reads[EVIDENCE_COUNT]; /* since the audit began to wait for it */

    durations_t phases[PHASE_COUNT];
    bool sampling_queues;
    int64_t next_queue_sample_us;
};

/* loop.c: plays the whole trace, and judges it. */
void replay_run(replay_t *replay);
void replay_hope_until(replay_t *replay, int64_t time_us);
/* A time or length of the trace, at the replay's speed. */
int64_t replay_scale_us(const replay_t *replay, int64_t trace_ms);

/* player.c */
void players_begin(replay_t *replay);
/* Its request was accepted, or was refused. */
void player_watch(player_t *player);
void player_give_up(player_t *player);
/* Call it whenever more is known about the task. */
void player_advance(player_t *player);
/* NULL if the trace has no such task. They count from 1. */
player_t *player_numbered(const replay_t *replay, int64_t number);
int64_t player_number(const player_t *player);

/* sender.c */
void sender_schedule(player_t *player, int64_t time_us);
/* Sends whatever is due, as far as connections are free. */
void sender_pump(replay_t *replay);

/* requests.c: the call for the player's current request, in the scratch arena. */
traffic_call_t request_describe(const player_t *player);

/* board.c: follows the workspace through one stream of events, and lists it when that has a gap. */
void board_tick(replay_t *replay);
/* Returns its player, or NULL if it is not one of the trace's tasks. */
player_t *board_take(replay_t *replay, const Task *task);
/* All that the driver reads of a task. Parsing whole tasks would be most of its work. */
extern const char *const BOARD_MEMBERS[];
bool view_is_busy(const view_t *view);

/* journals.c: follows each launcher's journal, and its clock. */
void journals_find_launchers(replay_t *replay);
void journals_tick(replay_t *replay);
/* The name of a launcher whose journal has not been read to its end since then, or NULL. */
const char *journals_unread_since(const replay_t *replay, int64_t time_us);

/* sightings.c: holds an observation against the plan. */
void sighting_take(replay_t *replay, const observation_t *observation, instant_t instant);

/* verdict.c */
/* A task counts once for each kind. */
void verdict_find(player_t *player, StormFinding__Kind kind, const char *format, ...)
    PRINTF_LIKE(3);
/* The task must still be as that request left it. */
void verdict_check_rest(player_t *player, const planned_request_t *request);
/* What shows only at the end. Without the whole evidence, absence proves nothing. */
void verdict_conclude(replay_t *replay, bool evidence_is_whole);

/* overruns.c */
void overruns_find(replay_t *replay);

/* measures.c */
void measures_add(replay_t *replay, phase_t phase, int64_t from_us, int64_t until_us);
void measures_sample_queues(replay_t *replay);
/* Fills in the report's rate, phases and series. */
void measures_conclude(replay_t *replay);
