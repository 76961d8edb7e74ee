#include "common/http-client/multi.h"

#include "common/base/memory.h"
#include "common/service/alarm.h"

#include <assert.h>
#include <stdlib.h>

struct multi {
    struct event_base *loop;
    CURLM *handle;
    alarm_t *timer;
    multi_handlers_t handlers;
};

static void advance(multi_t *multi, curl_socket_t socket, int readiness)
{
    int left = 0;
    curl_multi_socket_action(multi->handle, socket, readiness, &left);
    if (multi->handlers.on_progress) {
        multi->handlers.on_progress(multi->handlers.context);
    }
    for (const CURLMsg *news = NULL; (news = curl_multi_info_read(multi->handle, &left));) {
        char *transfer = NULL;
        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
        multi->handlers.on_ended(multi->handlers.context, transfer, news->data.result);
    }
}

static void on_ready(evutil_socket_t socket, short events, void *multi)
{
    advance(multi, socket,
            (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(void *multi)
{
    advance(multi, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(UNUSED CURL *easy, curl_socket_t socket, int wanted, void *context,
                        void *old_watch)
{
    multi_t *multi = context;
    struct event *watch = NULL;
    if (old_watch) {
        event_free(old_watch);
    }
    if (wanted != CURL_POLL_REMOVE) {
        int events =
            (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
        watch = event_new(multi->loop, socket, (short)(events | EV_PERSIST), on_ready, multi);
        event_add(watch, NULL);
    }
    curl_multi_assign(multi->handle, socket, watch);
    return 0;
}

static int set_timer(UNUSED CURLM *handle, long delay_ms, void *context)
{
    multi_t *multi = context;
    if (delay_ms < 0) {
        alarm_stop(multi->timer);
    } else {
        alarm_after(multi->timer, delay_ms);
    }
    return 0;
}

multi_t *multi_new(struct event_base *loop, multi_handlers_t handlers)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_t *multi = memory_new(sizeof *multi);
    multi->loop = loop;
    multi->handlers = handlers;
    multi->timer = alarm_new(loop, on_timer, multi);
    multi->handle = curl_multi_init();
    assert(multi->handle);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    return multi;
}

void multi_destroy(multi_t **multi)
{
    if (*multi) {
        curl_multi_cleanup((*multi)->handle);
        curl_global_cleanup();
        alarm_destroy(&(*multi)->timer);
        free(*multi);
        *multi = NULL;
    }
}

CURLM *multi_handle(const multi_t *multi)
{
    return multi->handle;
}
