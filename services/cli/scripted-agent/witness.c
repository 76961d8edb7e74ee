#include "services/cli/scripted-agent/witness.h"

#include "common/api/storm.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int witness_open(arena_t *arena, const char *storm_folder)
{
    const char *path = arena_printf(arena, "%s/" STORM_JOURNAL_FILE, storm_folder);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    int journal = open(path, flags, 0600);
    if (journal < 0 && errno == ENOENT) {
        mkdir(dirname(arena_text(arena, storm_folder)), S_IRWXU);
        mkdir(storm_folder, S_IRWXU);
        journal = open(path, flags, 0600);
    }
    return journal;
}

/* What follows the prefix on the file's first line, or NULL. */
static char *read_after(arena_t *arena, const char *path, const char *prefix)
{
    char text[PATH_MAX] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[strcspn(text, "\n")] = '\0';
    return size > 0 && text_starts_with(text, prefix) ? arena_text(arena, text + strlen(prefix))
                                                      : NULL;
}

static const char *as_word(arena_t *arena, char *text)
{
    for (char *space = text; space && (space = strchr(space, ' '));) {
        *space = '_';
    }
    return text_empty(text) ? "-" : text_cut(arena, text, MAX_OBSERVED_NAME_BYTES);
}

void witness_look(arena_t *arena, observation_t *observation)
{
    const char *git_dir = read_after(arena, ".git", "gitdir: ");
    const char *head = git_dir ? arena_printf(arena, "%s/HEAD", git_dir) : NULL;
    observation->branch = as_word(arena, head ? read_after(arena, head, "ref: refs/heads/") : NULL);
    observation->origin = as_word(arena, head ? read_after(arena, SYNTHETIC_MARK_FILE, "") : NULL);
}

bool witness_note(int journal, observation_t observation)
{
    observation.time_us = clock_monotonic_us();
    observation.process_id = getpid();
    buffer_t line = {0};
    observation_write(&line, &observation);
    bool written = write(journal, line.bytes, line.size) == (ssize_t)line.size;
    buffer_free(&line);
    return written;
}
