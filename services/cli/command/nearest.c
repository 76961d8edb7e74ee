#include "services/cli/command/nearest.h"

#include "common/base/text.h"

#include <string.h>
#include <sys/param.h>

enum {
    MAX_NAME_BYTES = 40,
    MAX_DISTANCE = 2,
    LEAST_PREFIX_BYTES = 3
};

/* The edits between two names: a letter added, dropped or changed, or two letters swapped. */
static size_t edit_distance(const char *left, size_t left_size, const char *right,
                            size_t right_size)
{
    size_t edits[MAX_NAME_BYTES + 1][MAX_NAME_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= left_size; i++) {
        for (size_t j = 0; j <= right_size; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t least = edits[i - 1][j - 1] + (left[i - 1] != right[j - 1]);
            least = MIN(least, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                least = MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = least;
        }
    }
    return edits[left_size][right_size];
}

void nearest_consider(nearest_t *nearest, const char *name)
{
    size_t typed_size = strlen(nearest->typed);
    size_t name_size = strlen(name);
    if (typed_size > MAX_NAME_BYTES || name_size > MAX_NAME_BYTES) {
        return;
    }
    size_t distance = edit_distance(nearest->typed, typed_size, name, name_size);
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
