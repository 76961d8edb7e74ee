/* Changes one value in the JSON that ends one line of the input. libFuzzer cannot see into jansson,
 * so its own changes, which every other input gets, seldom leave JSON. */
#include "common/base/text.h"
#include "tests/fuzz/fuzz.h"

#include <jansson.h>
#include <stdlib.h>

enum {
    MAX_TEXT_BYTES = 512,
    MAX_PLACES = 2048
};

static const char AWKWARD[] =
    "[null, true, false, 0, 1, 2, 3, -1, 0.5, 1e308, -0.0, 2147483647, 2147483648, -2147483648,"
    " 9223372036854775807, -9223372036854775808, \"\", \" \", \"\\n\", \"a\\n b \\n\\n\", \"null\","
    " \"\\u0000\", \"\\u001b[2J\", \"\\u0085\\u2028\\ufeff\", \"\\ud83d\\ude80\", [], {}, [[]], "
    "[{}]]";

typedef struct {
    json_t *parent;
    const char *key; /* NULL in a list */
    size_t index;
    json_t *value;
} place_t;

static size_t pick(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

/* Breadth first, from places[0], which is the root. */
static size_t list_places(place_t *places)
{
    size_t count = 1;
    for (size_t next = 0; next < count; next++) {
        json_t *parent = places[next].value;
        for (size_t i = 0; i < json_array_size(parent) && count < MAX_PLACES; i++) {
            places[count++] = (place_t){parent, NULL, i, json_array_get(parent, i)};
        }
        for (void *at = json_object_iter(parent); at && count < MAX_PLACES;
             at = json_object_iter_next(parent, at)) {
            places[count++] =
                (place_t){parent, json_object_iter_key(at), 0, json_object_iter_value(at)};
        }
    }
    return count;
}

static const char *mutate_text(arena_t *arena, const char *text)
{
    uint8_t bytes[MAX_TEXT_BYTES];
    size_t size = strnlen(text, sizeof bytes);
    memcpy(bytes, text, size);
    return text_repair(arena, (const char *)bytes, LLVMFuzzerMutate(bytes, size, sizeof bytes));
}

static json_t *replacement(arena_t *arena, unsigned *seed, const json_t *old, const json_t *other)
{
    if (json_is_string(old) && pick(seed, 2)) {
        return json_string(mutate_text(arena, json_string_value(old)));
    }
    if (pick(seed, 3) == 0) {
        return json_deep_copy(other);
    }
    json_t *awkward = json_loads(AWKWARD, JSON_ALLOW_NUL, NULL);
    json_t *value = json_incref(json_array_get(awkward, pick(seed, json_array_size(awkward))));
    json_decref(awkward);
    return value;
}

static void mutate_tree(arena_t *arena, unsigned *seed, json_t *root)
{
    static place_t places[MAX_PLACES];
    places[0].value = root;
    size_t count = list_places(places);
    if (count == 1) {
        return;
    }
    place_t place = places[1 + pick(seed, count - 1)];
    place_t other = places[1 + pick(seed, count - 1)];
    size_t choice = pick(seed, 6);
    if (choice == 0 && place.key) {
        json_object_del(place.parent, place.key);
    } else if (choice == 0) {
        json_array_remove(place.parent, place.index);
    } else if (choice == 1 && place.key) {
        const char *key = other.key && pick(seed, 2) ? other.key : mutate_text(arena, place.key);
        json_object_set_new(place.parent, key, json_deep_copy(other.value));
    } else if (choice == 1) {
        json_array_insert_new(place.parent, pick(seed, json_array_size(place.parent) + 1),
                              json_deep_copy(place.value));
    } else if (place.key) {
        json_object_set_new(place.parent, place.key,
                            replacement(arena, seed, place.value, other.value));
    } else {
        json_array_set_new(place.parent, place.index,
                           replacement(arena, seed, place.value, other.value));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    char *text = (char *)bytes;
    char *line = size && pick(&seed, 2) ? text + pick(&seed, size) : NULL;
    while (line && line > text && line[-1] != '\n') {
        line--;
    }
    char *start = line ? memchr(line, '{', size - (size_t)(line - text)) : NULL;
    size_t rest = start ? size - (size_t)(start - text) : 0;
    json_error_t end;
    json_t *root =
        start ? json_loadb(start, rest, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &end) : NULL;
    if (!root) {
        return LLVMFuzzerMutate(bytes, size, capacity);
    }
    arena_t *arena = arena_new();
    mutate_tree(arena, &seed, root);
    arena_destroy(&arena);
    size_t old_size = (size_t)end.position;
    size_t new_size = json_dumpb(root, NULL, 0, JSON_COMPACT);
    if (size - old_size + new_size <= capacity) {
        memmove(start + new_size, start + old_size, rest - old_size);
        json_dumpb(root, start, new_size, JSON_COMPACT);
        size = size - old_size + new_size;
    }
    json_decref(root);
    return size;
}
