/* Parses only some members of a JSON text. Passing over the rest costs a fraction of parsing it. */
#pragma once

#include <jansson.h>

/* Keeps the members, at any depth, whose names are in the list, which ends with NULL. NULL if what
 * is kept is not JSON. */
json_t *skim_json(const char *text, const char *const *names);
