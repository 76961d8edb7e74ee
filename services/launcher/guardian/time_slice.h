/* How long a process may run before the kernel lets its equals have a turn. */
#pragma once

/* For this process and all that it starts later. Starting an agent then runs to its end instead of
 * trading the core with other starts, while the services, whose slices stay short, still go first.
 * Nobody's share of the processor changes. Linux ignores it before 6.12. */
void time_slice_lengthen(void);
