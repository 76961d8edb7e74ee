/* Line charts in SVG, for the report's page. */
#pragma once

#include "common/base/buffer.h"
#include "proto/trace.pb-c.h"

/* A figure of the report's series for that chart, with a legend. Those that stay at zero are left
 * out, and so are the lowest if there are many. */
void plot_write(buffer_t *page, arena_t *arena, const StormReport *report, StormSeries__Chart chart,
                const char *title);
/* Safe between tags and in an attribute. */
const char *html_escape(arena_t *arena, const char *text);
