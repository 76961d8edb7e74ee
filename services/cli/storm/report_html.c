#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/cli/storm/plot.h"
#include "services/cli/storm/report.h"

#include <inttypes.h>

static const char STYLE[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2028;--dim:#5a6472;\n"
    "--line:#dfe3e9;--good:#17703c;--bad:#b42323;--warn:#8a5a00;\n"
    "--c0:#1f66d0;--c1:#c85a00;--c2:#12866b;--c3:#a23fb8;--c4:#c22a55;--c5:#6b7280}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151a;--card:#1b2027;--ink:#e6e9ee;\n"
    "--dim:#9aa4b2;--line:#303743;--good:#5fd08a;--bad:#ff8a8a;--warn:#f0bd5c;\n"
    "--c0:#6aa8ff;--c1:#ffa14f;--c2:#45cfae;--c3:#d78cf0;--c4:#ff7d9f;--c5:#aab2bf}}\n"
    "body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif}\n"
    "main{max-width:1120px;margin:auto;padding:24px 16px}\n"
    "h1{margin:0;font-size:28px}h2{margin:28px 0 10px;font-size:17px}p{margin:4px 0}\n"
    ".dim,dt,th{color:var(--dim)}.good{color:var(--good)}.bad{color:var(--bad)}\n"
    ".warn{color:var(--warn)}\n"
    "dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(120px,1fr));gap:10px;\n"
    "margin:14px 0}dt{font-size:13px}dd{margin:0;font-size:22px;font-weight:600}\n"
    "dl div,figure,.scrolls{background:var(--card);border:1px solid "
    "var(--line);border-radius:8px;\n"
    "margin:0;padding:10px 14px}.scrolls{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:5px 10px;text-align:left}th{font-size:13px;font-weight:500}\n"
    "td{border-top:1px solid var(--line)}td:first-child,.n{white-space:nowrap}\n"
    ".n{text-align:right}\n"
    "@media(max-width:640px){.wide{display:none}th,td{padding:5px 4px;font-size:13px}\n"
    "td:first-child{white-space:normal}svg text{font-size:16px}}\n"
    ".plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(440px,100%),1fr));\n"
    "gap:10px}figcaption{font-weight:600;margin-bottom:6px}\n"
    "svg{display:block;width:100%}text{fill:var(--dim);font-size:11px}.grid{stroke:var(--line)}\n"
    "polyline{fill:none;stroke:currentColor;stroke-width:1.8;stroke-linejoin:round}\n"
    "circle{fill:currentColor}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:0 16px;margin:4px 0 0;padding:0;list-style:none;\n"
    "font-size:13px}.legend i{display:inline-block;width:14px;height:3px;margin:0 6px 3px 0;\n"
    "background:currentColor}\n"
    ".c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}\n"
    ".c4{color:var(--c4)}.c5{color:var(--c5)}\n";

#define TABLE_START "<div class=scrolls tabindex=0><table>"
#define TABLE_END "</table></div>\n"

static void write_tile(buffer_t *page, const char *label, const char *value, const char *style)
{
    buffer_printf(page, "<div><dt>%s<dd class=\"%s\">%s</div>", label, style, value);
}

static void write_summary(buffer_t *page, arena_t *arena, const StormReport *report)
{
    static const char *const STYLES[] = {"", "good", "bad", "warn"};
    const StormOutcomes *outcomes = report->outcomes;
    buffer_printf(page, "<h1>Storm replay: <span class=%s>%s</span></h1>\n<p class=dim>%s</p>\n",
                  STYLES[report->verdict], report_verdict(report),
                  html_escape(arena, report_setting(arena, report)));
    for (size_t i = 0; i < report->n_notes; i++) {
        buffer_printf(page, "<p class=warn>%s</p>\n", html_escape(arena, report->notes[i]));
    }
    buffer_append_text(page, "<dl>");
    write_tile(
        page, "Tasks finished",
        arena_printf(arena, "%" PRId64 " of %" PRId64, outcomes->finished_tasks, outcomes->tasks),
        "");
    write_tile(page, "Launches", arena_printf(arena, "%" PRId64, outcomes->launches), "");
    write_tile(page, "Launches a second", report_figure(arena, report->launches_per_s), "");
    write_tile(page, "Seconds", report_figure(arena, report->duration_s), "");
    buffer_printf(page, "</dl>\n<p class=dim>Turns: %s.</p>\n", report_turns(arena, report));
    buffer_append_text(page, "<h2>Tasks with a fault</h2>\n<dl>");
    for (int kind = 1; kind <= REPORT_FAULT_KINDS; kind++) {
        int64_t count = report_fault_count(report, kind);
        write_tile(page, report_fault_name(kind), arena_printf(arena, "%" PRId64, count),
                   count ? "bad" : "");
    }
    buffer_append_text(page, "</dl>\n");
}

static void write_findings(buffer_t *page, arena_t *arena, const StormReport *report)
{
    buffer_append_text(page, TABLE_START
                       "<tr><th>Finding<th class=n>Line<th>What was seen<th class=wide>Task");
    for (size_t i = 0; i < report->n_findings; i++) {
        const StormFinding *finding = report->findings[i];
        buffer_printf(
            page, "\n<tr><td class=bad>%s<td class=n>%" PRId64 "<td>%s<td class=\"dim wide\">%s",
            report_fault_name((int)finding->kind), finding->line_number,
            html_escape(arena, finding->detail), html_escape(arena, finding->task_id));
    }
    buffer_append_text(page, TABLE_END);
}

static void write_checks(buffer_t *page, arena_t *arena, const StormReport *report)
{
    buffer_append_text(page, "<h2>Thresholds</h2>\n" TABLE_START
                             "<tr><th>Measure<th class=n>Actual<th class=n>Limit<th>Result");
    for (size_t i = 0; i < report->n_checks; i++) {
        const StormCheck *check = report->checks[i];
        buffer_printf(page, "\n<tr><td>%s<td class=n>%s<td class=n>%s<td class=%s", check->name,
                      report_figure(arena, check->actual), report_limit(arena, check),
                      check->passed ? "good>met" : "bad>missed");
    }
    buffer_append_text(page, TABLE_END);
}

static void write_phases(buffer_t *page, arena_t *arena, const StormReport *report)
{
    buffer_append_text(page, "<h2>Phases, in milliseconds</h2>\n" TABLE_START
                             "<tr><th>Phase<th class=wide>From, to<th class=n>Count<th class=n>p50"
                             "<th class=n>p90<th class=n>p99<th class=n>Max");
    for (size_t i = 0; i < report->n_phases; i++) {
        const StormPhase *phase = report->phases[i];
        buffer_printf(page, "\n<tr><td>%s<td class=\"dim wide\">%s<td class=n>%" PRId64,
                      phase->name, phase->meaning, phase->count);
        const double figures[] = {phase->p50_ms, phase->p90_ms, phase->p99_ms, phase->max_ms};
        for (size_t j = 0; j < COUNT_OF(figures); j++) {
            buffer_printf(page, "<td class=n>%s", report_figure(arena, figures[j]));
        }
    }
    buffer_append_text(page, TABLE_END);
}

static void write_plots(buffer_t *page, arena_t *arena, const StormReport *report)
{
    static const char *const TITLES[] = {
        [STORM_SERIES__CHART__RATE] = "Prompts a second",
        [STORM_SERIES__CHART__LATENCY] = "Launch latency in milliseconds, by when it launched",
        [STORM_SERIES__CHART__LOAD] = "The storm's load, as its agents saw it",
        [STORM_SERIES__CHART__QUEUES] = "Depth of Slipway's queues, in all workspaces",
    };
    buffer_append_text(page, "<h2>Over time</h2>\n<div class=plots>\n");
    for (size_t chart = 1; chart < COUNT_OF(TITLES); chart++) {
        plot_write(page, arena, report, (StormSeries__Chart)chart, TITLES[chart]);
    }
    buffer_append_text(page, "</div>\n");
}

void report_write_html(buffer_t *page, const StormReport *report)
{
    arena_t *arena = arena_new();
    buffer_printf(page,
                  "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
                  "<meta http-equiv=Content-Security-Policy"
                  " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<title>Storm replay: %s</title>\n<style>\n%s</style>\n<main>\n",
                  report_verdict(report), STYLE);
    write_summary(page, arena, report);
    if (report->n_findings) {
        write_findings(page, arena, report);
    }
    if (report->n_checks) {
        write_checks(page, arena, report);
    }
    write_phases(page, arena, report);
    write_plots(page, arena, report);
    buffer_printf(page,
                  "<h2>About this replay</h2>\n<p class=dim>The driver %s.</p>\n"
                  "<p class=dim>Begun %.19sZ in workspace %s, by slipway " SLIPWAY_VERSION
                  ". Trace %s.</p>\n</main>\n",
                  report_driver(arena, report), clock_format(arena, report->started_at),
                  html_escape(arena, report->workspace), report->trace_digest);
    arena_destroy(&arena);
}
