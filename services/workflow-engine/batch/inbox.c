#include "services/workflow-engine/batch/inbox.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LETTERS = 50000,
    MAX_BYTES = 128 << 20
};

void letter_address(letter_t *letter, const char *task_id)
{
    /* One spelling for each task, since this is its key in the batch and the cache. */
    bool valid = id_valid(task_id);
    for (size_t i = 0; i < ID_TEXT_SIZE; i++) {
        letter->task_id[i] = (char)(valid ? tolower((unsigned char)task_id[i]) : '\0');
    }
}

letter_t *letter_new(input_kind_t kind, const char *task_id, const char *peer, const void *message)
{
    size_t peer_size = strlen(peer) + 1;
    size_t packed_size = message ? protobuf_c_message_get_packed_size(message) : 0;
    letter_t *letter = memory_resize(NULL, sizeof *letter + peer_size + packed_size);
    char *tail = (char *)(letter + 1);
    *letter = (letter_t){
        .kind = kind,
        .peer = memcpy(tail, peer, peer_size),
        .packed = {.len = packed_size, .data = (uint8_t *)tail + peer_size},
    };
    letter_address(letter, task_id);
    if (message) {
        protobuf_c_message_pack(message, letter->packed.data);
    }
    return letter;
}

void letter_destroy(letter_t **letter)
{
    if (*letter) {
        queue_leave(&(*letter)->ticket);
        free(*letter);
        *letter = NULL;
    }
}

void inbox_init(inbox_t *inbox)
{
    queue_set_capacity(QUEUE_INBOX, MAX_LETTERS);
    *inbox = (inbox_t){0};
    TAILQ_INIT(&inbox->letters);
}

void inbox_clear(inbox_t *inbox)
{
    for (letter_t *letter = TAILQ_FIRST(&inbox->letters), *next = NULL; letter; letter = next) {
        next = TAILQ_NEXT(letter, siblings);
        letter_destroy(&letter);
    }
    inbox_init(inbox);
}

bool inbox_is_full(const inbox_t *inbox)
{
    return inbox->count >= MAX_LETTERS || inbox->bytes >= MAX_BYTES;
}

void inbox_append(inbox_t *inbox, letter_t *letter)
{
    queue_enter(QUEUE_INBOX, &letter->ticket);
    TAILQ_INSERT_TAIL(&inbox->letters, letter, siblings);
    inbox->count++;
    inbox->bytes += letter->packed.len;
}

void inbox_prepend(inbox_t *inbox, letter_t *letter)
{
    TAILQ_INSERT_HEAD(&inbox->letters, letter, siblings);
    inbox->count++;
    inbox->bytes += letter->packed.len;
}

letter_t *inbox_take(inbox_t *inbox)
{
    letter_t *letter = TAILQ_FIRST(&inbox->letters);
    if (letter) {
        TAILQ_REMOVE(&inbox->letters, letter, siblings);
        inbox->count--;
        inbox->bytes -= letter->packed.len;
    }
    return letter;
}
