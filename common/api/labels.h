/* Labels, which a launcher has and a profile asks for. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

MUST_CHECK Problem *labels_check(arena_t *arena, const char *field, const char *const *labels,
                                 size_t count);
/* From text with commas between them. They are trimmed, and empty ones are left out. */
const char **labels_split(arena_t *arena, const char *text, size_t *count);
/* For people: "gpu, linux". */
const char *labels_join(arena_t *arena, const char *const *labels, size_t count);
