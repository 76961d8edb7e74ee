#include "services/cli/storm/flags.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static void refuse(flags_t *flags, const char *name, const char *takes)
{
    if (!flags->problem) {
        flags->problem = usage_problem(flags->invocation->arena, "%s takes %s, not \"%s\"", name,
                                       takes, invocation_value(flags->invocation, name));
    }
}

double flag_number(flags_t *flags, const char *name, double usual, double least, double most)
{
    const char *text = invocation_value(flags->invocation, name);
    char *end = NULL;
    double value = text ? strtod(text, &end) : usual;
    if (!text || (end != text && !*end && value >= least && value <= most)) {
        return value;
    }
    refuse(flags, name,
           arena_printf(flags->invocation->arena, "a number from %.10g to %.10g", least, most));
    return usual;
}

int flag_integer(flags_t *flags, const char *name, int usual, int least, int most)
{
    const char *text = invocation_value(flags->invocation, name);
    int64_t value = usual;
    if (!text || (text_to_integer(text, &value) && value >= least && value <= most)) {
        return (int)value;
    }
    refuse(flags, name,
           arena_printf(flags->invocation->arena, "a whole number from %d to %d", least, most));
    return usual;
}

int64_t flag_time_us(flags_t *flags, const char *name, int64_t usual_us)
{
    static const char UNITS[] = "smhd";
    static const double UNIT_SECONDS[] = {1, 60, 3600, 86400};
    const char *text = invocation_value(flags->invocation, name);
    int64_t time_us = usual_us;
    if (!text || clock_parse(text, &time_us)) {
        return time_us;
    }
    char *end = NULL;
    double count = strtod(text, &end);
    const char *unit = end != text && strlen(end) == 1 ? strchr(UNITS, *end) : NULL;
    double ago_us = unit ? count * UNIT_SECONDS[unit - UNITS] * MICROSECONDS_PER_SECOND : -1;
    if (ago_us >= 0 && ago_us < (double)clock_now_us()) {
        return clock_now_us() - (int64_t)ago_us;
    }
    refuse(flags, name, "a time such as 2027-01-02T09:00:00Z, or a while ago such as 30m or 2h");
    return usual_us;
}
