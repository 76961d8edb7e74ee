#include "common/api/labels.h"

#include "common/base/buffer.h"
#include "common/base/problem.h"
#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_LABELS = 32,
    MAX_LABEL_BYTES = 63
};

static bool is_label(const char *text)
{
    size_t size = 0;
    while (text[size] && (isalnum((unsigned char)text[size]) || strchr("-_./:=", text[size]))) {
        size++;
    }
    return size > 0 && size <= MAX_LABEL_BYTES && !text[size];
}

Problem *labels_check(arena_t *arena, const char *field, const char *const *labels, size_t count)
{
    if (count > MAX_LABELS) {
        return problem_invalid(arena, field, "%s must have at most %d labels", field, MAX_LABELS);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_label(labels[i])) {
            return problem_invalid(arena, field,
                                   "label \"%s\" must be 1 to %d letters, digits or any of -_./:=",
                                   text_cut(arena, labels[i], MAX_LABEL_BYTES), MAX_LABEL_BYTES);
        }
        if (text_in_list(labels[i], labels, i)) {
            return problem_invalid(arena, field, "label \"%s\" is given twice", labels[i]);
        }
    }
    return NULL;
}

const char **labels_split(arena_t *arena, const char *text, size_t *count)
{
    const char **labels = NULL;
    *count = 0;
    while (*text) {
        size_t size = strcspn(text, ",");
        const char *label = text_trim(arena, arena_copy(arena, text, size));
        if (!text_empty(label)) {
            ARENA_PUSH(arena, labels, *count, label);
        }
        text += size + (text[size] == ',');
    }
    return labels;
}

const char *labels_join(arena_t *arena, const char *const *labels, size_t count)
{
    buffer_t text = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s%s", i ? ", " : "", labels[i]);
    }
    return buffer_finish(&text, arena);
}
