#include "services/cli/command/nearest.h"

#include "common/base/spelling.h"
#include "common/base/text.h"

#include <string.h>
#include <sys/param.h>

enum {
    MAX_NAME_BYTES = 40,
    MAX_DISTANCE = 2,
    LEAST_PREFIX_BYTES = 3
};

void nearest_consider(nearest_t *nearest, const char *name)
{
    size_t typed_size = strlen(nearest->typed);
    size_t name_size = strlen(name);
    if (typed_size > MAX_NAME_BYTES || name_size > MAX_NAME_BYTES) {
        return;
    }
    size_t distance = spelling_distance(nearest->typed, name);
    if (MIN(typed_size, name_size) >= LEAST_PREFIX_BYTES &&
        (text_starts_with(name, nearest->typed) || text_starts_with(nearest->typed, name))) {
        distance = MIN(distance, MAX_DISTANCE);
    }
    if (distance <= MAX_DISTANCE && distance < typed_size &&
        (!nearest->name || distance < nearest->distance)) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
