#pragma once

#include <stddef.h>

/* The edits between two names: a letter added, dropped or changed, or two letters swapped. Letter
 * case does not count, nor does what follows the first 64 bytes. */
size_t spelling_distance(const char *left, const char *right);
