/* Pipes for children's output. One that has been read to its end is empty and has no writer left
 * anywhere, so it can serve the next child: opening it again is cheaper than making one and freeing
 * another. The stock lasts only for a moment. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

typedef struct pipe_stock pipe_stock_t;

pipe_stock_t *pipe_stock_new(struct event_base *loop);
void pipe_stock_destroy(pipe_stock_t **stock);

/* As pipe2 with O_CLOEXEC, but the reading end does not block. False with errno set on failure. */
bool pipe_stock_take(pipe_stock_t *stock, int ends[2]);
/* Takes over a reading end on which read has just returned 0. */
void pipe_stock_return(pipe_stock_t *stock, int reading_end);
