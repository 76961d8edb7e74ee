/* The web app's files, which the build writes into the executable. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
} app_bytes_t;

typedef struct {
    const char *path; /* "/" for the page */
    const char *content_type;
    app_bytes_t plain;
    app_bytes_t gzip;
    app_bytes_t brotli;
} app_file_t;

/* It ends with an entry that has no path, and has only that one if the app was not built. */
extern const app_file_t APP_FILES[];
