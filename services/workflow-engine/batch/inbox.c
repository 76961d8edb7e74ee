#include "services/workflow-engine/batch/inbox.h"

#include "common/base/proto.h"
#include "common/service/quota.h"
#include "common/service/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FACTS = 50000,
    MAX_FACT_BYTES = 128 << 20,
    MAX_CHORES = 8192,
    MAX_COMMANDS = 8192, /* by their weight */
};

typedef TAILQ_HEAD(letters, letter) letters_t;

/* One workspace's commands, or the chores. It is in the rotation while it has letters. */
typedef struct tray {
    TAILQ_ENTRY(tray) link;
    letters_t letters;
    char *share; /* NULL for the chores */
} tray_t;

struct inbox {
    letters_t returned;
    letters_t facts;
    size_t fact_count;
    size_t fact_bytes;
    bool fact_is_next;
    TAILQ_HEAD(, tray) rotation;
    tray_t chores;
    zhashx_t *waiting_chores;
    zhashx_t *trays_by_share;
    quota_t *commands;
};

typedef struct {
    char text[2 * ID_TEXT_SIZE + 16];
} chore_key_t;

void letter_address(letter_t *letter, const char *task_id)
{
    /* One spelling for each task, since this is its key in the batch and the cache. */
    bool valid = id_valid(task_id);
    for (size_t i = 0; i < ID_TEXT_SIZE - 1; i++) {
        /* That bit is set in digits and dashes already. */
        letter->task_id[i] = (char)(valid ? task_id[i] | ('a' ^ 'A') : '\0');
    }
}

letter_t *letter_new(input_kind_t kind, const char *task_id, const char *peer, const void *message)
{
    arena_t *arena = arena_new();
    letter_t *letter = ARENA_NEW(arena, letter_t);
    letter->arena = arena;
    letter->kind = kind;
    letter->peer = arena_text(arena, peer);
    letter->message = message ? proto_copy(arena, message) : NULL;
    letter_address(letter, task_id);
    return letter;
}

void letter_destroy(letter_t **letter)
{
    if (*letter) {
        queue_leave(&(*letter)->ticket);
        arena_t *arena = (*letter)->arena;
        arena_destroy(&arena);
        *letter = NULL;
    }
}

size_t letter_bytes(const letter_t *letter)
{
    return arena_size(letter->arena);
}

inbox_t *inbox_new(void)
{
    inbox_t *inbox = memory_new(sizeof *inbox);
    TAILQ_INIT(&inbox->returned);
    TAILQ_INIT(&inbox->facts);
    TAILQ_INIT(&inbox->rotation);
    TAILQ_INIT(&inbox->chores.letters);
    inbox->waiting_chores = table_new();
    inbox->trays_by_share = table_new();
    inbox->commands = quota_new(MAX_COMMANDS);
    queue_set_capacity(QUEUE_INBOX, MAX_FACTS + MAX_CHORES + MAX_COMMANDS);
    return inbox;
}

void inbox_destroy(inbox_t **inbox)
{
    inbox_t *self = *inbox;
    if (self) {
        inbox_clear(self);
        zhashx_destroy(&self->waiting_chores);
        zhashx_destroy(&self->trays_by_share);
        quota_destroy(&self->commands);
        free(self);
        *inbox = NULL;
    }
}

void inbox_clear(inbox_t *inbox)
{
    for (letter_t *letter = inbox_take(inbox); letter; letter = inbox_take(inbox)) {
        letter_destroy(&letter);
    }
}

bool inbox_is_empty(const inbox_t *inbox)
{
    return TAILQ_EMPTY(&inbox->returned) && !inbox->fact_count && TAILQ_EMPTY(&inbox->rotation);
}

static chore_key_t chore_key(const letter_t *letter)
{
    chore_key_t key;
    snprintf(key.text, sizeof key.text, "%s%s%d", letter->task_id, letter->step_id, letter->kind);
    return key;
}

static void put_in_tray(inbox_t *inbox, tray_t *tray, letter_t *letter)
{
    if (TAILQ_EMPTY(&tray->letters)) {
        TAILQ_INSERT_TAIL(&inbox->rotation, tray, link);
    }
    TAILQ_INSERT_TAIL(&tray->letters, letter, siblings);
}

static bool post_fact(inbox_t *inbox, letter_t *letter)
{
    if (inbox->fact_count >= MAX_FACTS || inbox->fact_bytes >= MAX_FACT_BYTES) {
        return false;
    }
    TAILQ_INSERT_TAIL(&inbox->facts, letter, siblings);
    inbox->fact_count++;
    inbox->fact_bytes += letter_bytes(letter);
    return true;
}

static bool post_command(inbox_t *inbox, letter_t *letter, const char *share)
{
    if (!quota_take(inbox->commands, share, quota_weight(letter_bytes(letter)))) {
        return false;
    }
    tray_t *tray = zhashx_lookup(inbox->trays_by_share, share);
    if (!tray) {
        tray = memory_new(sizeof *tray);
        TAILQ_INIT(&tray->letters);
        tray->share = memory_copy_text(share);
        zhashx_insert(inbox->trays_by_share, share, tray);
    }
    put_in_tray(inbox, tray, letter);
    return true;
}

bool inbox_post(inbox_t *inbox, letter_t *letter, const char *share)
{
    bool posted = false;
    if (letter->kind == INPUT_COMMAND) {
        posted = post_command(inbox, letter, share);
    } else if (letter->kind == INPUT_REPORT || letter->kind == INPUT_PULL_REQUESTS) {
        posted = post_fact(inbox, letter);
    } else if (zhashx_size(inbox->waiting_chores) < MAX_CHORES) {
        if (zhashx_insert(inbox->waiting_chores, chore_key(letter).text, inbox) != 0) {
            letter_destroy(&letter);
            return true;
        }
        put_in_tray(inbox, &inbox->chores, letter);
        posted = true;
    }
    if (posted) {
        queue_enter(QUEUE_INBOX, &letter->ticket);
    } else {
        queue_refuse(QUEUE_INBOX);
        letter_destroy(&letter);
    }
    return posted;
}

void inbox_return(inbox_t *inbox, letter_t *letter)
{
    TAILQ_INSERT_HEAD(&inbox->returned, letter, siblings);
}

static letter_t *take_first(letters_t *letters)
{
    letter_t *letter = TAILQ_FIRST(letters);
    TAILQ_REMOVE(letters, letter, siblings);
    return letter;
}

static letter_t *take_from_next_tray(inbox_t *inbox)
{
    tray_t *tray = TAILQ_FIRST(&inbox->rotation);
    letter_t *letter = take_first(&tray->letters);
    if (tray->share) {
        quota_give_back(inbox->commands, tray->share, quota_weight(letter_bytes(letter)));
    } else {
        zhashx_delete(inbox->waiting_chores, chore_key(letter).text);
    }
    TAILQ_REMOVE(&inbox->rotation, tray, link);
    if (!TAILQ_EMPTY(&tray->letters)) {
        TAILQ_INSERT_TAIL(&inbox->rotation, tray, link);
    } else if (tray->share) {
        zhashx_delete(inbox->trays_by_share, tray->share);
        free(tray->share);
        free(tray);
    }
    return letter;
}

letter_t *inbox_take(inbox_t *inbox)
{
    if (!TAILQ_EMPTY(&inbox->returned)) {
        return take_first(&inbox->returned);
    }
    bool has_trays = !TAILQ_EMPTY(&inbox->rotation);
    if (inbox->fact_count && (inbox->fact_is_next || !has_trays)) {
        letter_t *letter = take_first(&inbox->facts);
        inbox->fact_count--;
        inbox->fact_bytes -= letter_bytes(letter);
        inbox->fact_is_next = false;
        return letter;
    }
    inbox->fact_is_next = true;
    return has_trays ? take_from_next_tray(inbox) : NULL;
}
