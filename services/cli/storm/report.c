#include "services/cli/storm/report.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/terminal/grid.h"

#include <inttypes.h>
#include <sys/param.h>

const char *report_verdict(const StormReport *report)
{
    static const char *const WORDS[] = {"", "Passed", "Failed", "Inconclusive"};
    return WORDS[report->verdict];
}

static const char *counted(arena_t *arena, int64_t count, const char *one, const char *many)
{
    return arena_printf(arena, "%" PRId64 " %s", count, count == 1 ? one : many);
}

const char *report_setting(arena_t *arena, const StormReport *report)
{
    return arena_printf(arena, "%s at %g× through %s; %s, %s, %s",
                        text_or(report->trace_source, "a trace"), report->speed,
                        text_equal(report->via, "mcp") ? "MCP" : "REST",
                        counted(arena, report->gateways, "gateway", "gateways"),
                        counted(arena, report->launchers, "launcher", "launchers"),
                        counted(arena, report->slots, "slot", "slots"));
}

const char *report_turns(arena_t *arena, const StormReport *report)
{
    const StormOutcomes *outcomes = report->outcomes;
    return arena_printf(arena, "%" PRId64 " completed, %" PRId64 " cancelled; %s, %s",
                        outcomes->completed_turns, outcomes->cancelled_turns,
                        counted(arena, outcomes->failures, "planned failure", "planned failures"),
                        counted(arena, outcomes->recoveries, "recovery", "recoveries"));
}

const char *report_driver(arena_t *arena, const StormReport *report)
{
    const StormDriver *driver = report->driver;
    return arena_printf(arena, "%s, at most %s ms late; %.0f ms of CPU; clocks within %s ms",
                        driver->fell_behind ? "fell behind" : "kept up",
                        report_figure(arena, driver->max_lag_ms), driver->cpu_ms,
                        report_figure(arena, driver->clock_error_ms));
}

const char *report_limit(arena_t *arena, const StormCheck *check)
{
    return arena_printf(arena, "at %s %s", check->at_least ? "least" : "most",
                        report_figure(arena, check->limit));
}

const char *report_figure(arena_t *arena, double value)
{
    return arena_printf(arena, "%.*f", value < 100 ? 1 : 0, value);
}

const char *report_fault_name(int kind)
{
    static const char *const NAMES[REPORT_FAULT_KINDS] = {
        "lost",        "doubled", "wrong step", "wrong branch",
        "WIP overrun", "stuck",   "refused",    "failed"};
    return NAMES[kind - 1];
}

int64_t report_fault_count(const StormReport *report, int kind)
{
    return *(const int64_t *)proto_field(report->faults,
                                         &storm_faults__descriptor.fields[kind - 1]);
}

double report_series_peak(const StormSeries *series)
{
    double peak = 0;
    for (size_t i = 0; i < series->n_values; i++) {
        peak = MAX(peak, series->values[i]);
    }
    return peak;
}

void report_write_json(buffer_t *json, const StormReport *report)
{
    transcode_write(json, report);
    buffer_append_text(json, "\n");
}

static const char *list_faults(arena_t *arena, const StormReport *report)
{
    buffer_t text = {0};
    for (int kind = 1; kind <= REPORT_FAULT_KINDS; kind++) {
        buffer_printf(&text, "%s%" PRId64 " %s", kind > 1 ? ", " : "",
                      report_fault_count(report, kind), report_fault_name(kind));
    }
    return buffer_finish(&text, arena);
}

static void print_summary(arena_t *arena, const StormReport *report)
{
    const StormOutcomes *outcomes = report->outcomes;
    grid_t grid = {.arena = arena};
    grid_add_field(&grid, "Storm", report_setting(arena, report));
    grid_add_field(&grid, "Tasks",
                   arena_printf(arena, "%" PRId64 " of %" PRId64 " finished",
                                outcomes->finished_tasks, outcomes->tasks));
    grid_add_field(&grid, "Launches",
                   arena_printf(arena, "%" PRId64 " in %s s, %s a second", outcomes->launches,
                                report_figure(arena, report->duration_s),
                                report_figure(arena, report->launches_per_s)));
    grid_add_field(&grid, "Turns", report_turns(arena, report));
    grid_add_field(&grid, "Faults", list_faults(arena, report));
    grid_add_field(&grid, "Driver", report_driver(arena, report));
    grid_print(&grid);
}

static void print_table(const grid_t *grid)
{
    if (grid->cell_count > grid->column_count) {
        output_text(grid->arena, stdout, STYLE_PLAIN, "\n");
        grid_print(grid);
    }
}

static void print_phases(arena_t *arena, const StormReport *report)
{
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "PHASE", "COUNT", "P50 MS", "P90 MS", "P99 MS", "MAX MS", "FROM, TO");
    for (size_t i = 0; i < report->n_phases; i++) {
        const StormPhase *phase = report->phases[i];
        GRID_ROW(&grid, phase->name, arena_printf(arena, "%" PRId64, phase->count),
                 report_figure(arena, phase->p50_ms), report_figure(arena, phase->p90_ms),
                 report_figure(arena, phase->p99_ms), report_figure(arena, phase->max_ms),
                 phase->meaning);
    }
    print_table(&grid);
}

/* Each column has the peak of its share of the points. */
static const char *sparkline(arena_t *arena, const StormSeries *series, double peak)
{
    enum {
        COLUMNS = 32
    };
    static const char *const BARS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    buffer_t line = {0};
    size_t columns = MIN(series->n_values, COLUMNS);
    for (size_t column = 0, i = 0; column < columns; column++) {
        double value = 0;
        for (; i < (column + 1) * series->n_values / columns; i++) {
            value = MAX(value, series->values[i]);
        }
        size_t highest = COUNT_OF(BARS) - 1;
        buffer_append_text(&line, BARS[(size_t)(value / peak * (double)highest)]);
    }
    return buffer_finish(&line, arena);
}

static void print_queues(arena_t *arena, const StormReport *report)
{
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "QUEUE", "PEAK", "DEPTH OVER TIME");
    for (size_t i = 0; i < report->n_series; i++) {
        const StormSeries *series = report->series[i];
        double peak = report_series_peak(series);
        if (series->chart >= STORM_SERIES__CHART__LOAD && peak > 0) {
            GRID_ROW(&grid, series->name, arena_printf(arena, "%.0f", peak),
                     sparkline(arena, series, peak));
        }
    }
    print_table(&grid);
}

static void print_judgement(arena_t *arena, const StormReport *report)
{
    grid_t findings = {.arena = arena, .has_heading = true};
    GRID_ROW(&findings, "FINDING", "LINE", "WHAT WAS SEEN");
    for (size_t i = 0; i < report->n_findings; i++) {
        const StormFinding *finding = report->findings[i];
        GRID_ROW(&findings, report_fault_name((int)finding->kind),
                 arena_printf(arena, "%" PRId64, finding->line_number), finding->detail);
        grid_style(&findings, 0, STYLE_ERROR);
    }
    print_table(&findings);
    grid_t checks = {.arena = arena, .has_heading = true};
    GRID_ROW(&checks, "THRESHOLD", "ACTUAL", "LIMIT", "RESULT");
    for (size_t i = 0; i < report->n_checks; i++) {
        const StormCheck *check = report->checks[i];
        GRID_ROW(&checks, check->name, report_figure(arena, check->actual),
                 report_limit(arena, check), check->passed ? "met" : "missed");
        grid_style(&checks, 3, check->passed ? STYLE_GOOD : STYLE_ERROR);
    }
    print_table(&checks);
}

void report_print(arena_t *arena, const StormReport *report)
{
    print_summary(arena, report);
    print_phases(arena, report);
    print_queues(arena, report);
    print_judgement(arena, report);
    output_text(arena, stdout, STYLE_PLAIN, "\n");
    for (size_t i = 0; i < report->n_notes; i++) {
        output_styled_line(arena, stdout, STYLE_ALERT, report->notes[i]);
    }
    output_styled_line(arena, stdout,
                       report->verdict == STORM_REPORT__VERDICT__PASSED ? STYLE_GOOD : STYLE_ERROR,
                       arena_printf(arena, "Verdict: %s",
                                    proto_enum_name(arena, &storm_report__verdict__descriptor,
                                                    (int)report->verdict)));
}
