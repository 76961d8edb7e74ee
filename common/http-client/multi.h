/* A libcurl multi handle, driven by the event loop. */
#pragma once

#include <curl/curl.h>
#include <event2/event.h>

typedef struct multi multi_t;

typedef struct {
    /* Optional. libcurl has had a turn, and may have received bytes. It comes before `on_ended`. */
    void (*on_progress)(void *context);
    /* `transfer` is the easy handle's CURLOPT_PRIVATE. The handle is still to be removed. */
    void (*on_ended)(void *context, void *transfer, CURLcode result);
    void *context;
} multi_handlers_t;

multi_t *multi_new(struct event_base *loop, multi_handlers_t handlers);
/* Remove every easy handle first. */
void multi_destroy(multi_t **multi);
/* For adding and removing easy handles, and for further options. */
CURLM *multi_handle(const multi_t *multi);
