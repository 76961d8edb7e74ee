/* The comments of the .proto files, which descriptors lack. comments.awk writes the table. */
#pragma once

typedef struct {
    const char *name; /* `Message` or `Message.field`; NULL ends the table */
    const char *text;
} schema_comment_t;

extern const schema_comment_t SCHEMA_COMMENTS[];
