/* Ctrl-C: the first is noted for the program to act on, and the second ends it at once. */
#pragma once

#include <stdbool.h>

void interrupt_catch(void);
/* SIGTERM counts as Ctrl-C too, and SIGHUP as a first one. */
void interrupt_catch_termination(void);
bool interrupt_arrived(void);
