/* Ctrl-C: the first is noted for the program to act on, and the second ends it at once. */
#pragma once

#include <stdbool.h>

void interrupt_catch(void);
bool interrupt_arrived(void);
