/* Reads the values of a command's flags, and keeps the first mistake. */
#pragma once

#include "services/cli/command/command.h"

typedef struct {
    invocation_t *invocation;
    Problem *problem;
} flags_t;

/* Each gives `usual` if the flag is absent or wrong. */
double flag_number(flags_t *flags, const char *name, double usual, double least, double most);
int flag_integer(flags_t *flags, const char *name, int usual, int least, int most);
/* RFC 3339, or a while ago such as 90s, 30m, 2h or 1d. */
int64_t flag_time_us(flags_t *flags, const char *name, int64_t usual_us);
