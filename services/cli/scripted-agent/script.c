#include "services/cli/scripted-agent/script.h"

#include "common/base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MARK "storm "

enum {
    MAX_PLACE_BYTES = 32 * MAX_SCRIPT_TURNS
};

void script_begin(buffer_t *prompt, int64_t task_number, int prompt_number)
{
    buffer_printf(prompt, MARK "%" PRId64 " %d ", task_number, prompt_number);
}

void script_add_turn(buffer_t *prompt, int64_t duration_ms, const TraceTurn *turn)
{
    buffer_printf(prompt, "%" PRId64 "/%d/%d,", duration_ms, turn->output_bytes, (int)turn->end);
}

static bool take_number(char **rest, const char *separator, int64_t *value)
{
    const char *word = strsep(rest, separator);
    return word && text_to_integer(word, value);
}

/* Past the script's end, a turn completes at once. */
static TraceTurn nth_turn(char *turns, size_t index)
{
    TraceTurn turn = TRACE_TURN__INIT;
    for (; index > 0 && turns; index--) {
        strsep(&turns, ",");
    }
    int64_t duration_ms = 0;
    int64_t output_bytes = 0;
    int64_t end = 0;
    if (take_number(&turns, "/", &duration_ms) && take_number(&turns, "/", &output_bytes) &&
        take_number(&turns, ",", &end) && duration_ms >= 0 && output_bytes >= 0) {
        turn.duration_ms = (int32_t)duration_ms;
        turn.output_bytes = (int32_t)output_bytes;
        turn.end = (TraceTurn__End)end;
    }
    turn.end = turn.end ? turn.end : TRACE_TURN__END__COMPLETED;
    return turn;
}

/* The file holds the script's line, and then a dot for each prompt so far. Returns their number. */
static size_t advance_place(arena_t *arena, const char *path, char **line)
{
    int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) {
        return 0;
    }
    char *kept = arena_alloc(arena, MAX_PLACE_BYTES + 1);
    char *newline = read(file, kept, MAX_PLACE_BYTES) > 0 ? strchr(kept, '\n') : NULL;
    const char *addition = newline ? "." : arena_printf(arena, "%s\n.", *line);
    UNUSED ssize_t written = write(file, addition, strlen(addition));
    close(file);
    if (!newline) {
        return 0;
    }
    *newline = '\0';
    *line = kept;
    return strlen(newline + 1);
}

cue_t script_take_cue(arena_t *arena, const char *prompt, const char *place_path)
{
    cue_t cue = {.prompt_number = PROMPT_CONTINUATION};
    const char *own = text_starts_with(prompt, MARK) ? prompt + strlen(MARK) : "";
    char *line = arena_copy(arena, own, strcspn(own, "\n"));
    char *words = arena_text(arena, line);
    bool marked = take_number(&words, " ", &cue.task_number) &&
                  take_number(&words, " ", &cue.prompt_number) && words;
    bool single = marked && strchr(words, ',') == strrchr(words, ',');
    size_t index = single ? 0 : advance_place(arena, place_path, &line);

    int64_t first_task_number = 0;
    if (take_number(&line, " ", &first_task_number) && !marked) {
        cue.task_number = first_task_number;
    }
    strsep(&line, " ");
    cue.turn = nth_turn(line, index);
    return cue;
}

void observation_write(buffer_t *line, const observation_t *observation)
{
    buffer_printf(line, "%" PRId64 " %" PRId64 " %" PRId64 " %d", observation->time_us,
                  observation->task_number, observation->process_id, (int)observation->end);
    if (!observation->end) {
        buffer_printf(line, " %" PRId64 " %" PRId64 " %" PRId64 " %s %s", observation->spawned_us,
                      observation->prompt_number, observation->step_number, observation->origin,
                      observation->branch);
    }
    buffer_append_text(line, "\n");
}

static bool is_time(int64_t time_us)
{
    return time_us >= 0 && time_us < INT64_MAX / 4;
}

bool observation_read(char *line, observation_t *observation)
{
    *observation = (observation_t){0};
    int64_t end = 0;
    if (!take_number(&line, " ", &observation->time_us) || !is_time(observation->time_us) ||
        !take_number(&line, " ", &observation->task_number) ||
        !take_number(&line, " ", &observation->process_id) || !take_number(&line, " ", &end)) {
        return false;
    }
    observation->end = (TraceTurn__End)end;
    if (end) {
        return true;
    }
    bool numbered = take_number(&line, " ", &observation->spawned_us) &&
                    is_time(observation->spawned_us) &&
                    take_number(&line, " ", &observation->prompt_number) &&
                    take_number(&line, " ", &observation->step_number);
    observation->origin = strsep(&line, " ");
    observation->branch = line;
    return numbered && line;
}
