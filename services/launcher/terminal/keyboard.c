#include "services/launcher/terminal/keyboard.h"

#include "services/launcher/terminal/paste.h"

#include <stdlib.h>
#include <string.h>

struct keys {
    STAILQ_ENTRY(keys) link;
    char *author;
    size_t size;
    size_t taken;
    char bytes[];
};

void keyboard_init(keyboard_t *keyboard)
{
    *keyboard = (keyboard_t){0};
    STAILQ_INIT(&keyboard->waiting);
}

static void drop_first(keyboard_t *keyboard)
{
    keys_t *keys = STAILQ_FIRST(&keyboard->waiting);
    STAILQ_REMOVE_HEAD(&keyboard->waiting, link);
    keyboard->waiting_bytes -= sizeof *keys + keys->size;
    free(keys->author);
    free(keys);
}

void keyboard_free(keyboard_t *keyboard)
{
    while (!STAILQ_EMPTY(&keyboard->waiting)) {
        drop_first(keyboard);
    }
}

void keyboard_add(keyboard_t *keyboard, const char *author, const void *bytes, size_t size)
{
    keys_t *keys = memory_new(sizeof *keys + size);
    keys->author = memory_copy_text(author);
    keys->size = size;
    memcpy(keys->bytes, bytes, size);
    keyboard->waiting_bytes += sizeof *keys + size;
    STAILQ_INSERT_TAIL(&keyboard->waiting, keys, link);
}

static bool just_took(const keyboard_t *keyboard, const char *bytes)
{
    size_t size = strlen(bytes);
    return memcmp(keyboard->latest + sizeof keyboard->latest - size, bytes, size) == 0;
}

static void take_byte(keyboard_t *keyboard, keys_t *keys, buffer_t *taken)
{
    char byte = keys->bytes[keys->taken++];
    buffer_append(taken, &byte, 1);
    memmove(keyboard->latest, keyboard->latest + 1, sizeof keyboard->latest - 1);
    keyboard->latest[sizeof keyboard->latest - 1] = byte;
    if (just_took(keyboard, PASTE_START) || just_took(keyboard, PASTE_END)) {
        keyboard->in_paste = just_took(keyboard, PASTE_START);
    }
}

static bool is_at_enter(const keyboard_t *keyboard, const keys_t *keys)
{
    const char *byte = &keys->bytes[keys->taken];
    /* Alt-Enter arrives in one piece. An earlier escape was a key of its own. */
    bool with_alt = keys->taken > 0 && byte[-1] == '\033';
    return (*byte == '\r' || *byte == '\n') && !keyboard->in_paste && !with_alt;
}

const char *keyboard_take_until_enter(keyboard_t *keyboard, buffer_t *taken)
{
    for (keys_t *keys = NULL; (keys = STAILQ_FIRST(&keyboard->waiting)); drop_first(keyboard)) {
        while (keys->taken < keys->size) {
            if (is_at_enter(keyboard, keys)) {
                return keys->author;
            }
            take_byte(keyboard, keys, taken);
        }
    }
    return NULL;
}

void keyboard_take_enter(keyboard_t *keyboard, buffer_t *taken)
{
    keys_t *keys = STAILQ_FIRST(&keyboard->waiting);
    take_byte(keyboard, keys, taken);
    /* CR LF is one Enter. */
    if (just_took(keyboard, "\r") && keys->taken < keys->size && keys->bytes[keys->taken] == '\n') {
        keys->taken++;
    }
}
