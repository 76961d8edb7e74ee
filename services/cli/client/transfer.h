/* One HTTP exchange with a gateway. Only the files of this folder use it. */
#pragma once

#include "common/base/buffer.h"
#include "services/cli/client/client.h"

#include <curl/curl.h>

struct client {
    char *url;
    struct curl_slist *headers;
    CURL *connection;
    bool reached; /* a request has been sent */
};

/* Sets the handle up for a GET. The reply's body is appended to `body`, up to a limit. */
void transfer_aim(const client_t *client, CURL *handle, const char *url, buffer_t *body);
/* The same, for the call. */
void transfer_prepare(const client_t *client, arena_t *arena, const call_t *call, CURL *handle,
                      buffer_t *body);
/* 0 until the reply's head has come. */
long transfer_status(CURL *handle);
/* What went wrong with a finished transfer, or NULL. */
Problem *transfer_problem(const client_t *client, arena_t *arena, CURL *handle, CURLcode outcome,
                          const buffer_t *body);
/* Fills `message`, skipping whatever a newer version has added. */
MUST_CHECK Problem *transfer_decode(arena_t *arena, const char *json, void *message);
