/* libFuzzer's interface, and the properties that several targets share. A broken one aborts. */
#pragma once

#include "common/base/buffer.h"
#include "proto/domain.pb-c.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

bool is_valid_text(const char *text);
/* Prints both if they differ. */
void expect_same_text(const char *left, const char *right);
/* It blames the input, and its words are safe to print. */
void expect_clear_refusal(const Problem *problem);
/* The message as JSON, which jansson must accept. */
const char *expect_valid_json(arena_t *arena, const void *message);
/* Every string in it, at any depth. */
void expect_valid_texts(const void *message);

int count_lines(const char *bytes, size_t size);
/* As an editor on Windows might leave it: a byte-order mark, a blank first line, and
 * `line_end` in place of each line's end. */
const char *resave(arena_t *arena, const char *text, const char *line_end);
