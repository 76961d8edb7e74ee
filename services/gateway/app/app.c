#include "services/gateway/app/app.h"

#include "common/api/operations.h"
#include "common/base/text.h"
#include "services/gateway/app/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Only plugin views come from elsewhere, in sandboxed frames. With no Trusted Types policy allowed,
 * no script can turn text into markup. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src http: https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const char NOT_BUILT[] =
    "Slipway " SLIPWAY_VERSION " was built without its web app.\n"
    "To get it, install Node.js 18 or later and npm, and build again; deploy/start does both.\n\n"
    "The API is under " API_PREFIX ", and /openapi.json describes it.\n"
    "From a terminal, start with: slipway run \"PROMPT\"\n";

static bool is_page(const char *path)
{
    return text_equal(path, "/") || text_starts_with(path, "/tasks/") ||
           text_equal(path, "/settings") || text_starts_with(path, "/settings/") ||
           text_equal(path, "/operations") || text_starts_with(path, "/operations/");
}

static const app_file_t *find_file(const char *path)
{
    for (const app_file_t *file = APP_FILES; file->path; file++) {
        if (text_equal(file->path, is_page(path) ? "/" : path)) {
            return file;
        }
    }
    return NULL;
}

static bool accepts(const http_request_t *request, const char *encoding)
{
    char *rest = arena_text(request->arena, http_header(request, "Accept-Encoding"));
    while (rest) {
        const char *item = text_trim(request->arena, strsep(&rest, ","));
        size_t size = strcspn(item, "; ");
        if (size == strlen(encoding) && strncasecmp(item, encoding, size) == 0) {
            const char *weight = strchr(item, '=');
            return !weight || strtod(weight + 1, NULL) > 0;
        }
    }
    return false;
}

static app_bytes_t choose_encoding(http_request_t *request, const app_file_t *file)
{
    http_add_header(request, "Vary", "Accept-Encoding");
    if (accepts(request, "br")) {
        http_add_header(request, "Content-Encoding", "br");
        return file->brotli;
    }
    if (accepts(request, "gzip")) {
        http_add_header(request, "Content-Encoding", "gzip");
        return file->gzip;
    }
    return file->plain;
}

bool app_has(const char *path)
{
    return is_page(path) || find_file(path);
}

void app_serve(http_request_t *request)
{
    const app_file_t *file = find_file(request->path);
    if (!file) {
        http_answer(request, 200, "text/plain; charset=utf-8", NOT_BUILT);
        return;
    }
    http_add_header(request, "Content-Security-Policy", POLICY);
    http_add_header(request, "Referrer-Policy", "no-referrer");
    /* The page names the other files, whose names change with their contents. */
    http_add_header(request, "Cache-Control",
                    is_page(request->path) ? "no-cache" : "public, max-age=31536000, immutable");
    app_bytes_t body = choose_encoding(request, file);
    http_answer_constant(request, file->content_type, body.bytes, body.size);
}
