#include "services/launcher/storms.h"

#include "common/api/storm.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/git/synthetic.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

enum {
    JOURNAL_PIECE_BYTES = 256 * 1024
};

static const char *folder_of(const host_t *host, arena_t *arena, const char *workspace_id)
{
    return arena_printf(arena, STORM_FOLDER_FORMAT, workbenches_root(host->workbenches),
                        workspace_id);
}

const char *storms_equip_agent(const host_t *host, const AgentProfile *profile, arena_t *arena,
                               environment_t *environment)
{
    *environment = environment_copy(arena, environment);
    environment_set(arena, environment, STORM_FOLDER_VARIABLE,
                    folder_of(host, arena, profile->workspace_id));
    return arena_printf(arena, "%s/" STORM_AGENT, dirname(arena_text(arena, host->cli_path)));
}

/* A journal that no agent has begun is empty. Returns -1 with errno set on failure. */
static ssize_t read_piece(const char *path, int64_t offset, char *piece)
{
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT ? 0 : -1;
    }
    ssize_t size = pread(file, piece, JOURNAL_PIECE_BYTES, offset);
    close(file);
    return size;
}

static Problem *read_journal(const host_t *host, arena_t *arena, const StormJournalRequest *request,
                             StormJournal *journal)
{
    static char piece[JOURNAL_PIECE_BYTES];
    if (!id_valid(request->id) || request->offset < 0) {
        return problem_invalid(arena, "offset", "the storm has no journal at that offset");
    }
    const char *folder = folder_of(host, arena, request->id);
    journal->clock_us = clock_monotonic_us();
    ssize_t size =
        read_piece(arena_printf(arena, "%s/" STORM_JOURNAL_FILE, folder), request->offset, piece);
    if (size < 0) {
        return problem_new(arena, 500, "journal_unreadable", "could not read the journal: %s",
                           strerror(errno));
    }
    const char *last_newline = memrchr(piece, '\n', (size_t)size);
    size_t whole = last_newline ? (size_t)(last_newline - piece) + 1 : 0;
    journal->text = text_repair(arena, piece, whole);
    journal->next_offset = request->offset + (int64_t)whole;
    journal->truncated = whole > 0 && size == JOURNAL_PIECE_BYTES;
    return NULL;
}

bool storms_answer(const host_t *host, const char *engine, const Query *query)
{
    if (query->request_case != QUERY__REQUEST_READ_STORM_JOURNAL) {
        return false;
    }
    arena_t *arena = arena_new();
    StormJournal *journal = PROTO_NEW(arena, storm_journal);
    Answer *answer = PROTO_NEW(arena, answer);
    answer->query_id = query->id;
    answer->asker = query->asker;
    answer->problem = read_journal(host, arena, query->read_storm_journal, journal);
    answer->result = proto_pack(arena, journal);
    bus_send(host->bus, engine, answer);
    arena_destroy(&arena);
    return true;
}
