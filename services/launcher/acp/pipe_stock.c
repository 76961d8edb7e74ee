#include "services/launcher/acp/pipe_stock.h"

#include "common/base/memory.h"
#include "common/service/alarm.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_PIPES = 256,
    KEEP_MS = 500,
    USUAL_PAGES = 16,
};

struct pipe_stock {
    int reading_ends[MAX_PIPES];
    size_t count;
    int own_descriptors; /* the folder /proc/self/fd */
    alarm_t *expiry;
};

static void close_all(void *context)
{
    pipe_stock_t *stock = context;
    while (stock->count) {
        close(stock->reading_ends[--stock->count]);
    }
}

pipe_stock_t *pipe_stock_new(struct event_base *loop)
{
    pipe_stock_t *stock = memory_new(sizeof *stock);
    stock->own_descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC);
    stock->expiry = alarm_new(loop, close_all, stock);
    return stock;
}

void pipe_stock_destroy(pipe_stock_t **stock)
{
    if (*stock) {
        close_all(*stock);
        close((*stock)->own_descriptors);
        alarm_destroy(&(*stock)->expiry);
        free(*stock);
        *stock = NULL;
    }
}

static bool reopen_latest(pipe_stock_t *stock, int ends[2])
{
    char name[sizeof "-2147483648"];
    ends[0] = stock->reading_ends[--stock->count];
    snprintf(name, sizeof name, "%d", ends[0]);
    ends[1] = openat(stock->own_descriptors, name, O_WRONLY | O_CLOEXEC);
    if (ends[1] < 0) {
        close(ends[0]);
    }
    return ends[1] >= 0;
}

bool pipe_stock_take(pipe_stock_t *stock, int ends[2])
{
    if (stock->count && reopen_latest(stock, ends)) {
        return true;
    }
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return true;
}

void pipe_stock_return(pipe_stock_t *stock, int reading_end)
{
    /* A size that a child has chosen would hold for the next one too. */
    bool has_usual_size = fcntl(reading_end, F_GETPIPE_SZ) == USUAL_PAGES * getpagesize();
    if (stock->count == MAX_PIPES || !has_usual_size) {
        close(reading_end);
        return;
    }
    stock->reading_ends[stock->count++] = reading_end;
    if (stock->count == 1) {
        alarm_after(stock->expiry, KEEP_MS);
    }
}
