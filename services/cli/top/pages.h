/* What `top` shows. */
#pragma once

#include "services/cli/top/feeds.h"
#include "services/cli/top/screen.h"
#include "services/cli/top/trends.h"

typedef struct {
    const feeds_t *feeds;
    const trends_t *trends; /* NULL unless it is live */
    size_t selected_row;    /* SIZE_MAX for none */
} view_t;

/* In headlines.c: what is wrong and why, in sentences. The queues have been read. */
void page_add_headlines(screen_t *screen, const feeds_t *feeds);

/* In pages.c. The queues have been read. */
void page_overview(screen_t *screen, const view_t *view);
void page_tasks(screen_t *screen, const view_t *view);
void page_timeline(screen_t *screen, const view_t *view);
