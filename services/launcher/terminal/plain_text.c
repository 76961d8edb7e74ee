#include "services/launcher/terminal/plain_text.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BELL = 0x07,
    ESCAPE = 0x1B,
    DELETE = 0x7F,
    FIRST_INTERMEDIATE_BYTE = 0x20,
    LAST_INTERMEDIATE_BYTE = 0x2F,
    FIRST_FINAL_BYTE = 0x40,
    /* Bounds the spaces that a short sequence can stand for. */
    MAX_GAP = 256,
};

void plain_text_free(plain_text_t *plain)
{
    buffer_free(&plain->text);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Where the last `count` characters begin. */
static size_t start_of_last(const buffer_t *text, size_t count)
{
    size_t start = text->size;
    while (count && start) {
        count -= !continues_character(text->bytes[--start]);
    }
    return start;
}

static void erase_from_cursor(plain_text_t *plain)
{
    if (plain->column < plain->line_length) {
        buffer_truncate(&plain->text,
                        start_of_last(&plain->text, plain->line_length - plain->column));
        plain->line_length = plain->column;
    }
}

static void print(plain_text_t *plain, char byte)
{
    if (!continues_character(byte)) {
        erase_from_cursor(plain);
        size_t gap = MIN(plain->column - plain->line_length, MAX_GAP);
        memset(buffer_extend(&plain->text, gap), ' ', gap);
        plain->line_length += gap + 1;
        plain->column = plain->line_length;
    }
    buffer_append(&plain->text, &byte, 1);
}

static void end_line(plain_text_t *plain)
{
    buffer_append_text(&plain->text, "\n");
    plain->line_length = 0;
    plain->column = 0;
}

static void take_text(plain_text_t *plain, char byte)
{
    if (byte == '\n') {
        end_line(plain);
    } else if (byte == '\r') {
        plain->column = 0;
    } else if (byte == '\b') {
        plain->column -= plain->column > 0;
    } else if (byte == '\t' || ((unsigned char)byte >= ' ' && byte != DELETE)) {
        print(plain, byte);
    }
}

static void obey(plain_text_t *plain, char final)
{
    const char *parameters = plain->parameters;
    size_t count = MAX(1, MIN(strtoul(parameters, NULL, 10), MAX_GAP));
    if (final == 'C') {
        plain->column += count;
    } else if (final == 'D') {
        plain->column -= MIN(count, plain->column);
    } else if (final == 'G') {
        plain->column = count - 1;
    } else if (final == 'K' && parameters[0] != '1') {
        erase_from_cursor(plain);
    } else if (strchr("ABEFHdf", final) && plain->line_length) {
        end_line(plain);
    } else if (strchr("hl", final) && parameters[0] == '?' && strstr(parameters, "2004")) {
        plain->wants_bracketed_paste = final == 'h';
    } else if (final == 'n' && text_equal(parameters, "6")) {
        plain->asks_for_cursor = true;
    }
}

static void take_sequence(plain_text_t *plain, char byte)
{
    if ((unsigned char)byte >= FIRST_FINAL_BYTE) {
        plain->parameters[plain->parameter_size] = '\0';
        plain->state = PLAIN_IN_TEXT;
        obey(plain, byte);
    } else if (plain->parameter_size + 1 < sizeof plain->parameters) {
        plain->parameters[plain->parameter_size++] = byte;
    }
}

static void take_escape(plain_text_t *plain, char byte)
{
    if (byte == '[') {
        plain->state = PLAIN_IN_CONTROL_SEQUENCE;
        plain->parameter_size = 0;
    } else if (byte && strchr("]PX^_", byte)) {
        plain->state = PLAIN_IN_STRING;
    } else if (byte < FIRST_INTERMEDIATE_BYTE || byte > LAST_INTERMEDIATE_BYTE) {
        plain->state = PLAIN_IN_TEXT;
    }
}

/* Where the part that is kept begins. */
static size_t excess(const plain_text_t *plain)
{
    size_t start = plain->text.size - MIN(plain->text.size, plain->max_bytes);
    while (start < plain->text.size && continues_character(plain->text.bytes[start])) {
        start++;
    }
    return start;
}

void plain_text_feed(plain_text_t *plain, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == ESCAPE) {
            plain->state = PLAIN_IN_ESCAPE;
        } else if (plain->state == PLAIN_IN_TEXT) {
            take_text(plain, bytes[i]);
        } else if (plain->state == PLAIN_IN_ESCAPE) {
            take_escape(plain, bytes[i]);
        } else if (plain->state == PLAIN_IN_CONTROL_SEQUENCE) {
            take_sequence(plain, bytes[i]);
        } else if (bytes[i] == BELL || bytes[i] == '\n') {
            /* No string spans lines, so a stray start cannot hide all that follows. */
            plain->state = PLAIN_IN_TEXT;
        }
    }
    if (plain->text.size > 2 * plain->max_bytes) {
        size_t dropped = excess(plain);
        plain->dropped_bytes += dropped;
        buffer_consume(&plain->text, dropped);
    }
}

void plain_text_keep_last_line(plain_text_t *plain)
{
    buffer_consume(&plain->text, start_of_last(&plain->text, plain->line_length));
    plain->dropped_bytes = 0;
}

void plain_text_clear(plain_text_t *plain)
{
    plain->line_length = 0;
    plain->column = 0;
    plain_text_keep_last_line(plain);
}

const char *plain_text_read(const plain_text_t *plain, arena_t *arena)
{
    size_t start = excess(plain);
    const char *text =
        text_repair(arena, buffer_text(&plain->text) + start, plain->text.size - start);
    size_t dropped = plain->dropped_bytes + start;
    return dropped ? arena_printf(arena, "[%zu earlier bytes are left out]\n%s", dropped, text)
                   : text;
}
