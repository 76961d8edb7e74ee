#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/storm.pb-c.h"
#include "services/cli/storm/far_clock.h"
#include "services/cli/storm/replay.h"

#include <string.h>
#include <sys/param.h>

enum {
    /* In quick succession, to learn the launcher's clock. */
    FIRST_READS = 8,
    /* So that a large fleet is asked no more than 200 times a second in all. */
    REST_US_PER_LAUNCHER = 5000,
    REST_AFTER_FAILURE_US = 500000,
    /* A question that died with its launcher is sooner asked again than waited for. */
    FIRST_TIMEOUT_S = 2,
    LONGEST_TIMEOUT_S = 30
};

struct journal {
    replay_t *replay;
    const StormLauncher *launcher;
    int number;
    far_clock_t clock;
    int64_t offset;
    int64_t reads;
    bool reading;
    int timeout_s;
    int64_t asked_us;
    int64_t next_read_us;
    int64_t whole_at_us; /* it has been read up to where it was then */
};

static void take_lines(journal_t *journal, char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        observation_t observation;
        if (!observation_read(line, &observation)) {
            continue;
        }
        instant_t instant = {journal->number, observation.time_us,
                             far_clock_to_ours(&journal->clock, observation.time_us),
                             far_clock_error_us(&journal->clock, observation.time_us)};
        sighting_take(journal->replay, &observation, instant);
    }
}

static void ask(journal_t *journal);

static void on_piece(void *context, const reply_t *reply)
{
    journal_t *journal = context;
    const StormJournal *piece = reply->result;
    int64_t now_us = clock_monotonic_us();
    journal->reading = false;
    journal->timeout_s = piece ? FIRST_TIMEOUT_S : MIN(2 * journal->timeout_s, LONGEST_TIMEOUT_S);
    if (!piece) {
        journal->replay->failed_reads[EVIDENCE_JOURNALS]++;
        journal->next_read_us = now_us + MAX(REST_AFTER_FAILURE_US, reply->retry_after_ms * 1000);
        return;
    }
    far_clock_take(&journal->clock, journal->asked_us, piece->clock_us, now_us);
    take_lines(journal, arena_text(reply->arena, piece->text));
    journal->offset = piece->next_offset;
    journal->whole_at_us = piece->truncated ? journal->whole_at_us : journal->asked_us;
    journal->next_read_us = now_us + REST_US_PER_LAUNCHER * (int64_t)journal->replay->journal_count;
    if (++journal->reads < FIRST_READS || piece->truncated) {
        ask(journal);
    }
}

static void ask(journal_t *journal)
{
    StormJournalRequest request = STORM_JOURNAL_REQUEST__INIT;
    request.id = journal->replay->stage->workspace->id;
    request.launcher_id = journal->launcher->id;
    request.offset = journal->offset;
    journal->reading = true;
    journal->asked_us = clock_monotonic_us();
    traffic_send(journal->replay->traffic,
                 &(traffic_call_t){"read_storm_journal", &request, .timeout_s = journal->timeout_s,
                                   .done = on_piece, .context = journal});
}

void journals_tick(replay_t *replay)
{
    int64_t now_us = clock_monotonic_us();
    for (size_t i = 0; i < replay->journal_count; i++) {
        if (!replay->journals[i]->reading && now_us >= replay->journals[i]->next_read_us) {
            ask(replay->journals[i]);
        }
    }
}

static void follow(replay_t *replay, const StormLauncher *launcher)
{
    for (size_t i = 0; i < replay->journal_count; i++) {
        if (text_equal(replay->journals[i]->launcher->id, launcher->id)) {
            return;
        }
    }
    journal_t *journal = ARENA_NEW(replay->arena, journal_t);
    journal->replay = replay;
    journal->timeout_s = FIRST_TIMEOUT_S;
    journal->number = (int)replay->journal_count + 1;
    journal->launcher = proto_copy(replay->arena, launcher);
    ARENA_PUSH(replay->arena, replay->journals, replay->journal_count, journal);
    ask(journal);
}

static void on_launchers(void *context, const reply_t *reply)
{
    replay_t *replay = context;
    const StormLauncherList *list = reply->result;
    replay->finding_launchers = false;
    replay->failed_reads[EVIDENCE_LAUNCHERS] += !list;
    replay->launchers_known_us = list ? replay->launchers_asked_us : replay->launchers_known_us;
    for (size_t i = 0; list && i < list->n_launchers; i++) {
        follow(replay, list->launchers[i]);
    }
}

void journals_find_launchers(replay_t *replay)
{
    if (!replay->finding_launchers) {
        replay->finding_launchers = true;
        replay->launchers_asked_us = clock_monotonic_us();
        traffic_send(replay->traffic, &(traffic_call_t){"list_storm_launchers", &(Empty)EMPTY__INIT,
                                                        .done = on_launchers, .context = replay});
    }
}

const char *journals_unread_since(const replay_t *replay, int64_t time_us)
{
    for (size_t i = 0; i < replay->journal_count; i++) {
        if (replay->journals[i]->whole_at_us < time_us) {
            return replay->journals[i]->launcher->name;
        }
    }
    return NULL;
}
