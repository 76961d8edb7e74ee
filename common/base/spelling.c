#include "common/base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_COMPARED_BYTES = 64
};

static bool same(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

size_t spelling_distance(const char *left, const char *right)
{
    size_t left_size = strnlen(left, MAX_COMPARED_BYTES);
    size_t right_size = strnlen(right, MAX_COMPARED_BYTES);
    uint8_t edits[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= left_size; i++) {
        for (size_t j = 0; j <= right_size; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (uint8_t)(i + j);
                continue;
            }
            int least = edits[i - 1][j - 1] + !same(left[i - 1], right[j - 1]);
            least = MIN(least, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same(left[i - 1], right[j - 2]) &&
                same(left[i - 2], right[j - 1])) {
                least = MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[left_size][right_size];
}
