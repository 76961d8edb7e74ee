#include "services/cli/storm/plot.h"

#include "common/base/text.h"
#include "services/cli/storm/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    WIDTH = 520,
    HEIGHT = 230,
    LEFT = 52,
    RIGHT = WIDTH - 18,
    TOP = 10,
    BOTTOM = HEIGHT - 26,
    TICKS = 5,
    MAX_LINES = 6, /* the style sheet has a colour for each */
    MAX_DOTS = 40,
    MOST_DUE_PER_LAUNCHED = 3
};

const char *html_escape(arena_t *arena, const char *text)
{
    buffer_t escaped = {0};
    for (const char *letter = text_printable(arena, text, false); *letter; letter++) {
        buffer_printf(&escaped, strchr("&<>\"'", *letter) ? "&#%d;" : "%c", *letter);
    }
    return buffer_finish(&escaped, arena);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(double most)
{
    double power = pow(10, floor(log10(most / TICKS)));
    double share = most / TICKS / power;
    if (share <= 2) {
        return power * (share <= 1 ? 1 : 2);
    }
    return power * (share <= 5 ? 5 : 10);
}

typedef struct {
    double most_s;
    double most_value;
} scale_t;

static double x_of(scale_t scale, double time_s)
{
    return LEFT + (RIGHT - LEFT) * MIN(time_s / scale.most_s, 1);
}

static double y_of(scale_t scale, double value)
{
    return BOTTOM - (BOTTOM - TOP) * MIN(value / scale.most_value, 1);
}

static scale_t write_axes(buffer_t *page, double duration_s, double peak)
{
    double value_step = tick_step(MAX(peak, TICKS));
    double time_step = tick_step(duration_s);
    int value_ticks = (int)ceil(peak / value_step);
    scale_t scale = {duration_s, value_step * value_ticks};
    for (int tick = 0; tick <= value_ticks; tick++) {
        double y = y_of(scale, tick * value_step);
        buffer_printf(page,
                      "<path class=grid d=\"M%d %.1fH%d\"/>"
                      "<text x=%d y=%.1f text-anchor=end>%.10g</text>",
                      LEFT, y, RIGHT, LEFT - 7, y + 4, tick * value_step);
    }
    for (int tick = 0; tick * time_step <= duration_s; tick++) {
        buffer_printf(page, "<text x=%.1f y=%d text-anchor=middle>%g s</text>",
                      x_of(scale, tick * time_step), BOTTOM + 18, tick * time_step);
    }
    return scale;
}

static void write_line(buffer_t *page, scale_t scale, const StormSeries *series, size_t colour)
{
    buffer_printf(page, "\n<g class=c%zu><polyline points=\"", colour);
    for (size_t i = 0; i < series->n_values; i++) {
        buffer_printf(page, "%.1f,%.1f ", x_of(scale, series->times_s[i]),
                      y_of(scale, series->values[i]));
    }
    buffer_append_text(page, "\"/>");
    for (size_t i = 0; series->n_values <= MAX_DOTS && i < series->n_values; i++) {
        buffer_printf(page, "<circle r=2.5 cx=%.1f cy=%.1f><title>%g at %g s</title></circle>",
                      x_of(scale, series->times_s[i]), y_of(scale, series->values[i]),
                      series->values[i], series->times_s[i]);
    }
    buffer_append_text(page, "</g>");
}

static int highest_first(const void *left, const void *right)
{
    double left_peak = report_series_peak(*(const StormSeries *const *)left);
    double right_peak = report_series_peak(*(const StormSeries *const *)right);
    return (left_peak < right_peak) - (left_peak > right_peak);
}

void plot_write(buffer_t *page, arena_t *arena, const StormReport *report, StormSeries__Chart chart,
                const char *title)
{
    const StormSeries **lines = NULL;
    size_t count = 0;
    double peak = 0;
    for (size_t i = 0; i < report->n_series; i++) {
        if (report->series[i]->chart == chart && report_series_peak(report->series[i]) > 0) {
            ARENA_PUSH(arena, lines, count, report->series[i]);
            peak = MAX(peak, report_series_peak(report->series[i]));
        }
    }
    buffer_printf(page, "<figure><figcaption>%s</figcaption>", title);
    if (count == 0) {
        buffer_append_text(page, "<p class=dim>No sample was above zero.</p></figure>\n");
        return;
    }
    if (count > MAX_LINES) {
        qsort((void *)lines, count, sizeof(StormSeries *), highest_first);
        count = MAX_LINES;
    }
    /* A burst is all due at once, which would flatten the launches. The legend keeps its peak. */
    for (size_t i = 0; chart == STORM_SERIES__CHART__RATE && i < count; i++) {
        peak = MIN(peak, MOST_DUE_PER_LAUNCHED * report_series_peak(lines[i]));
    }
    buffer_printf(page, "<svg viewBox=\"0 0 %d %d\" role=img aria-label=\"%s\">", WIDTH, HEIGHT,
                  title);
    scale_t scale = write_axes(page, MAX(report->duration_s, 0.001), peak);
    for (size_t i = 0; i < count; i++) {
        write_line(page, scale, lines[i], i);
    }
    buffer_append_text(page, "</svg><ul class=legend>");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(page, "<li><i class=c%zu></i>%s <span class=dim>peak %.0f</span>", i,
                      html_escape(arena, lines[i]->name), report_series_peak(lines[i]));
    }
    buffer_append_text(page, "</ul></figure>\n");
}
