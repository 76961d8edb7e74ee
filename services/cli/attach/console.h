/* The user's own terminal, while another one is shown in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Passes every key on as it is, until console_restore or a signal that ends the program. */
void console_make_raw(void);
/* Also switches off the modes that a remote program may have switched on. */
void console_restore(void);

/* False if nobody reads it any more. */
bool console_show(const void *bytes, size_t size);
/* Drops the terminal's answers to questions that were only replayed to it. */
void console_forget_answers(void);
/* Leaves both alone if there is no terminal. */
void console_read_size(int *columns, int *rows);
