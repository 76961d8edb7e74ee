#include "services/cli/terminal/wording.h"

#include "common/api/labels.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/proto.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

const char *wording_age(arena_t *arena, int64_t time_us, int64_t now_us)
{
    static const struct {
        char letter;
        int64_t seconds;
    } UNITS[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    if (time_us == 0) {
        return "";
    }
    int64_t age_s = (now_us - time_us) / MICROSECONDS_PER_SECOND;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (age_s >= UNITS[i].seconds) {
            return arena_printf(arena, "%" PRId64 "%c ago", age_s / UNITS[i].seconds,
                                UNITS[i].letter);
        }
    }
    return "just now";
}

const char *wording_duration(arena_t *arena, int64_t duration_us)
{
    int64_t seconds = duration_us / MICROSECONDS_PER_SECOND;
    if (seconds >= 3600) {
        return arena_printf(arena, "%" PRId64 " h %" PRId64 " min", seconds / 3600,
                            seconds / 60 % 60);
    }
    if (seconds >= 60) {
        return arena_printf(arena, "%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    }
    double amount = (double)duration_us / (seconds ? 1e6 : 1e3);
    return arena_printf(arena, "%.*f %s", amount < 10 ? 1 : 0, amount, seconds ? "s" : "ms");
}

const char *wording_count(arena_t *arena, int64_t count)
{
    const char *groups = "";
    for (; count >= 1000; count /= 1000) {
        groups = arena_printf(arena, ",%03d%s", (int)(count % 1000), groups);
    }
    return arena_printf(arena, "%" PRId64 "%s", count, groups);
}

const char *wording_time(arena_t *arena, int64_t time_us)
{
    time_t seconds = time_us / MICROSECONDS_PER_SECOND;
    struct tm local = {0};
    char text[sizeof "2000-01-01 00:00:00"] = "";
    bool known = time_us != 0 && localtime_r(&seconds, &local) &&
                 strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &local) > 0;
    return known ? arena_text(arena, text) : "";
}

static bool needs_quotes(const char *word)
{
    for (const char *letter = word; *letter; letter++) {
        if (!isalnum((unsigned char)*letter) && !strchr("-_./:=@%+,", *letter)) {
            return true;
        }
    }
    return word[0] == '\0';
}

const char *wording_shell(arena_t *arena, const char *const *words, size_t count)
{
    buffer_t line = {0};
    for (size_t i = 0; i < count; i++) {
        const char *quote = needs_quotes(words[i]) ? "'" : "";
        buffer_printf(&line, "%s%s", i > 0 ? " " : "", quote);
        for (const char *letter = words[i]; *letter; letter++) {
            buffer_printf(&line, *letter == '\'' ? "'\\%c'" : "%c", *letter);
        }
        buffer_append_text(&line, quote);
    }
    return buffer_finish(&line, arena);
}

const char *wording_task_state(arena_t *arena, const Task *task)
{
    if (task->archived_at != 0) {
        return "archived";
    }
    switch (task->waiting_for) {
    case TASK__WAITING_FOR__WIP_SLOT:
        return task->queue_position > 0
                   ? arena_printf(arena, "queued for its step (#%d)", task->queue_position)
                   : "queued for its step";
    case TASK__WAITING_FOR__LAUNCHER_SLOT:
        return "queued for a launcher";
    case TASK__WAITING_FOR__LAUNCHER_LABELS:
        return arena_printf(arena, "queued for a launcher labelled %s",
                            labels_join(arena, task->missing_labels, task->n_missing_labels));
    case TASK__WAITING_FOR__WORKSPACE_LIMIT:
        return "queued at its workspace's limit of agents";
    case TASK__WAITING_FOR__PAUSED:
        return "queued while launches are paused";
    case TASK__WAITING_FOR__PERMISSION:
        return "waiting for permission";
    case TASK__WAITING_FOR__INPUT:
        return "waiting for input";
    default:
        return proto_enum_name(arena, &task__state__descriptor, task->state);
    }
}

style_t wording_task_style(const Task *task)
{
    if (task->state == TASK__STATE__FAILED) {
        return STYLE_ERROR;
    }
    if (task->waiting_for == TASK__WAITING_FOR__PERMISSION) {
        return STYLE_ALERT;
    }
    bool working = task->state == TASK__STATE__RUNNING || task->state == TASK__STATE__STARTING;
    return working ? STYLE_GOOD : STYLE_PLAIN;
}
