#include "services/cli/client/background.h"

#include "services/cli/client/transfer.h"

#include <poll.h>
#include <stdlib.h>

typedef struct {
    CURL *handle;
    buffer_t body;
    bool busy;
    bool ended;
    CURLcode outcome;
} lane_t;

struct background {
    client_t *client;
    CURLM *transfers;
    size_t lane_count;
    lane_t lanes[];
};

background_t *background_new(client_t *client, size_t lane_count)
{
    background_t *background = memory_new(sizeof *background + lane_count * sizeof(lane_t));
    background->client = client;
    background->transfers = curl_multi_init();
    background->lane_count = lane_count;
    for (size_t i = 0; i < lane_count; i++) {
        background->lanes[i].handle = curl_easy_init();
    }
    return background;
}

static void clear(const background_t *background, lane_t *lane)
{
    curl_multi_remove_handle(background->transfers, lane->handle);
    buffer_free(&lane->body);
    *lane = (lane_t){.handle = lane->handle};
}

void background_destroy(background_t **background)
{
    background_t *self = *background;
    if (!self) {
        return;
    }
    for (size_t i = 0; i < self->lane_count; i++) {
        clear(self, &self->lanes[i]);
        curl_easy_cleanup(self->lanes[i].handle);
    }
    curl_multi_cleanup(self->transfers);
    free(self);
    *background = NULL;
}

bool background_is_busy(const background_t *background, size_t lane)
{
    return background->lanes[lane].busy;
}

void background_begin(background_t *background, size_t lane, const char *operation, void *request)
{
    lane_t *own = &background->lanes[lane];
    arena_t *arena = arena_new();
    call_t call = {.operation = operation, .request = request};
    transfer_prepare(background->client, arena, &call, own->handle, &own->body);
    arena_destroy(&arena);
    curl_multi_add_handle(background->transfers, own->handle);
    own->busy = true;
}

bool background_wait(background_t *background, int descriptor, int timeout_ms)
{
    struct curl_waitfd input = {.fd = descriptor, .events = CURL_WAIT_POLLIN};
    curl_multi_poll(background->transfers, &input, descriptor >= 0, timeout_ms, NULL);
    int count = 0;
    curl_multi_perform(background->transfers, &count);
    for (CURLMsg *news = NULL; (news = curl_multi_info_read(background->transfers, &count));) {
        for (size_t i = 0; i < background->lane_count; i++) {
            if (news->msg == CURLMSG_DONE && news->easy_handle == background->lanes[i].handle) {
                background->lanes[i].ended = true;
                background->lanes[i].outcome = news->data.result;
            }
        }
    }
    /* curl does not pass on a hang-up. */
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) > 0;
}

bool background_take(background_t *background, size_t lane, arena_t *arena, void *result,
                     Problem **problem)
{
    lane_t *own = &background->lanes[lane];
    if (!own->ended) {
        return false;
    }
    *problem = transfer_problem(background->client, arena, own->handle, own->outcome, &own->body);
    if (!*problem) {
        *problem = transfer_decode(arena, buffer_text(&own->body), result);
    }
    clear(background, own);
    return true;
}
