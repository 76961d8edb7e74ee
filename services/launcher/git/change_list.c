#include "services/launcher/git/change_list.h"

#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* Quoted and escaped in a way that git reads too. No name that is left plain starts with a quote.
 */
static const char *shown_name(arena_t *arena, const char *name)
{
    size_t size = strlen(name);
    if (text_valid_prefix(name, size) == size && !text_has_control(name) && name[0] != '"') {
        return name;
    }
    buffer_t shown = {0};
    buffer_append_text(&shown, "\"");
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
        if (*byte < ' ' || *byte > '~') {
            buffer_printf(&shown, "\\%03o", *byte);
        } else {
            buffer_printf(&shown, "%s%c", strchr("\"\\", *byte) ? "\\" : "", *byte);
        }
    }
    buffer_append_text(&shown, "\"");
    return buffer_finish(&shown, arena);
}

static FileChange__Status status_of(char letter)
{
    switch (letter) {
    case 'A':
        return FILE_CHANGE__STATUS__ADDED;
    case 'D':
        return FILE_CHANGE__STATUS__DELETED;
    case 'R':
        return FILE_CHANGE__STATUS__RENAMED;
    default:
        return FILE_CHANGE__STATUS__MODIFIED;
    }
}

static size_t name_count(char letter)
{
    return letter == 'R' ? 2 : 1;
}

/* ":MODE MODE OBJECT OBJECT STATUS", and then the names. */
static change_t read_change(arena_t *arena, const char *const *entries, char letter)
{
    change_t change = {
        .file = PROTO_NEW(arena, file_change),
        .name = entries[name_count(letter)],
        .old_name = entries[1],
        .letter = letter,
    };
    change.file->path = shown_name(arena, change.name);
    change.file->old_path = letter == 'R' ? shown_name(arena, change.old_name) : "";
    change.file->status = status_of(letter);
    change.file->submodule = text_starts_with(entries[0], ":160000 ") ||
                             text_starts_with(strchr(entries[0], ' '), " 160000 ");
    return change;
}

/* "ADDED\tREMOVED\t", with dashes for a binary file. */
static void read_counts(FileChange *file, const char *entry)
{
    file->binary = entry[0] == '-';
    if (!file->binary && !file->submodule) {
        char *rest = NULL;
        file->added_lines = strtoll(entry, &rest, 10);
        file->removed_lines = strtoll(rest, NULL, 10);
    }
}

change_list_t change_list_read(arena_t *arena, const char *const *entries, size_t count)
{
    change_list_t changes = {0};
    size_t at = 0;
    while (at < count && entries[at][0] == ':') {
        const char *status = strrchr(entries[at], ' ');
        if (!status || at + name_count(status[1]) >= count) {
            return changes;
        }
        ARENA_PUSH(arena, changes.items, changes.count,
                   read_change(arena, entries + at, status[1]));
        at += 1 + name_count(status[1]);
    }
    /* The counts follow in the same order. Only a rename has its names as entries of their own. */
    for (size_t i = 0; i < changes.count && at < count; i++) {
        read_counts(changes.items[i].file, entries[at]);
        at += changes.items[i].letter == 'R' ? 3 : 1;
    }
    return changes;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    return bsearch(&name, names, count, sizeof *names, compare_names) != NULL;
}

void change_list_mark_uncommitted(const change_list_t *changes, const char **names, size_t count)
{
    if (count == 0) {
        return;
    }
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < changes->count; i++) {
        const change_t *change = &changes->items[i];
        change->file->uncommitted =
            is_among(change->name, names, count) || is_among(change->old_name, names, count);
    }
}
