/* Finds the name that a person most likely meant to type. */
#pragma once

#include <stddef.h>

/* Set `typed`, consider each known name, then read `name`: NULL if none was close. */
typedef struct {
    const char *typed;
    const char *name;
    size_t distance;
} nearest_t;

void nearest_consider(nearest_t *nearest, const char *name);
