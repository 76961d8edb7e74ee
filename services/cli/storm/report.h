/* A replay's report as text, as JSON, and as one page that needs no other file. */
#pragma once

#include "common/base/buffer.h"
#include "proto/trace.pb-c.h"

void report_print(arena_t *arena, const StormReport *report);
void report_write_json(buffer_t *json, const StormReport *report);
void report_write_html(buffer_t *page, const StormReport *report);

/* The wording that the text and the page share. */
const char *report_verdict(const StormReport *report);
const char *report_setting(arena_t *arena, const StormReport *report);
const char *report_turns(arena_t *arena, const StormReport *report);
const char *report_driver(arena_t *arena, const StormReport *report);
const char *report_limit(arena_t *arena, const StormCheck *check);
/* With as many decimals as are worth reading. */
const char *report_figure(arena_t *arena, double value);

enum {
    REPORT_FAULT_KINDS = STORM_FINDING__KIND__FAILED
};
/* Kinds count from 1. */
const char *report_fault_name(int kind);
int64_t report_fault_count(const StormReport *report, int kind);
double report_series_peak(const StormSeries *series);
