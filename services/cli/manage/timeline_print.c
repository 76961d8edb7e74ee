#include "services/cli/manage/timeline_print.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/terminal/wording.h"

#include <sys/param.h>

enum {
    BAR_COLUMNS = 40
};

static const char *bar(arena_t *arena, int64_t offset_us, int64_t duration_us, int64_t total_us)
{
    int64_t first = MIN(offset_us * BAR_COLUMNS / total_us, BAR_COLUMNS - 1);
    int64_t end = (offset_us + duration_us) * BAR_COLUMNS / total_us;
    buffer_t drawing = {0};
    buffer_printf(&drawing, "%*s%s", (int)first, "", end > first ? "" : "▏");
    for (int64_t column = first; column < end; column++) {
        buffer_append_text(&drawing, "█");
    }
    return buffer_finish(&drawing, arena);
}

static int64_t total_of(const Launch *launch)
{
    int64_t total_us = 0;
    for (size_t i = 0; i < launch->n_phases; i++) {
        total_us += launch->phases[i]->duration_us;
    }
    return total_us;
}

const char *launch_heading(arena_t *arena, const Launch *launch)
{
    const char *outcome =
        launch->finished_at ? text_or(launch->stop_reason, "never began its turn") : "under way";
    return arena_printf(arena, "%s  %s, %s", wording_time(arena, launch->asked_at),
                        wording_duration(arena, total_of(launch)), outcome);
}

grid_t launch_phase_rows(arena_t *arena, const Launch *launch)
{
    int64_t total_us = total_of(launch);
    grid_t grid = {.arena = arena, .indent = 2};
    for (size_t i = 0; i < launch->n_phases; i++) {
        const LaunchPhase *phase = launch->phases[i];
        GRID_ROW(
            &grid, proto_enum_name(arena, &launch_phase__kind__descriptor, phase->phase),
            wording_duration(arena, phase->duration_us),
            bar(arena, phase->began_at - launch->asked_at, phase->duration_us, MAX(total_us, 1)));
        grid_style(&grid, 2, phase->complete ? STYLE_PLAIN : STYLE_ALERT);
    }
    return grid;
}

void print_timeline(invocation_t *invocation, const void *result)
{
    const Timeline *timeline = result;
    for (size_t i = 0; i < timeline->n_launches; i++) {
        const Launch *launch = timeline->launches[i];
        output_styled_line(invocation->arena, stdout, STYLE_BOLD,
                           launch_heading(invocation->arena, launch));
        grid_t rows = launch_phase_rows(invocation->arena, launch);
        grid_print(&rows);
    }
    if (timeline->n_launches == 0) {
        output_note(invocation->arena, STYLE_DIM, "The task has not been launched.");
    }
}
